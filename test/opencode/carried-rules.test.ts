import { expect, test } from "vitest"
import { within } from "../../src/hosts/opencode/carried-rules.js"

const NO_RM = { bash: { "rm *": "deny" } }

test.each([
  [
    "an unrelated denial",
    { "github_*": "deny" },
    { bash: "ask", edit: "allow" },
    { bash: "ask", edit: "allow" },
  ],
  ["a rule that would lift one", NO_RM, { edit: "ask", bash: "allow" }, { edit: "ask", bash: {} }],
  ["one that also denies", NO_RM, { "*": { "*": "allow", x: "deny" } }, { "*": { x: "deny" } }],
  ["one that asks", NO_RM, { bash: "ask" }, { bash: "ask", "bash *": { "rm *": "deny" } }],
  [
    "a list of allowed tools",
    { "*": "deny", bash: "allow" },
    { bash: "ask", edit: "allow" },
    { bash: "ask", edit: {} },
  ],
  [
    "a denial of all",
    { "*": "deny", edit: "allow", bash: { "ls *": "allow" } },
    { bash: { "git *": "ask" } },
    { bash: { "git *": "ask" }, "bash *": { "git *": "deny" } },
  ],
  ["a later denial", { bash: "allow", "b*": "deny" }, { bash: "allow" }, { bash: {} }],
])("carried rules keep their prompts and lift no denial: %s", (_, forAll, rules, expected) => {
  expect(Object.entries(within(forAll, rules))).toEqual(Object.entries(expected))
})
