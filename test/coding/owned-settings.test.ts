import { expect, test } from "vitest"
import { withSettings } from "../../dist/hosts/coding/owned-settings.js"

const agent = (value) => ({ path: ["agent"], value })
const deny = (...values) => values.map((value) => ({ path: ["permissions", "deny"], value, item: true }))
const edit = (text, wanted, owned = []) => withSettings("settings.json", text, wanted, owned)

test.each([
  '{\n  "model": "opus",\n  "permissions": {\n    "deny": [\n      "mine"\n    ]\n  }\n}\n',
  '\uFEFF{\r\n\t"model": "opus"\r\n}\r\n',
  '{\n    // Why.\n    "model": "opus",\n    "env": {}\n}',
  undefined,
])("settings go in and come out again, and leave the user's file as it was: %j", (before) => {
  const wanted = [agent("main"), ...deny("a", "b")]
  const { text, owned } = edit(before, wanted)
  expect(text).toMatch(/"agent": "main".*"a",\s+"b"|"a",\s+"b".*"agent": "main"/s)
  if (before?.includes("\r")) expect(text).not.toMatch(/[^\r]\n|\n /)
  expect(edit(text, structuredClone(wanted), owned)).toEqual({ text, owned })
  expect(edit(text, [], owned)).toEqual({ text: before, owned: [] })
})

test("what the user had written already stays theirs", () => {
  const before = '{ "agent": "main", "permissions": { "deny": ["a"] } }'
  const { text, owned } = edit(before, [agent("main"), ...deny("a", "b")])
  expect(owned).toEqual(deny("b"))
  expect(JSON.parse(edit(text, [], owned).text)).toEqual(JSON.parse(before))
})

test("an owned setting that was changed, removed or reordered is put back", () => {
  const wanted = () => [agent("main"), ...deny("a", "b", "c")]
  const changed = '{ "agent": "other", "permissions": { "deny": ["c", "mine", "a"] } }'
  expect(JSON.parse(edit(changed, wanted(), wanted()).text)).toEqual({
    agent: "main",
    permissions: { deny: ["mine", "a", "b", "c"] },
  })
})

test.each([
  ['{ "agent": "other" }', "must set agent"],
  ['{ "permissions": [] }', "must add to permissions"],
  ['{ "permissions": { "deny": "a" } }', "must add to permissions.deny"],
  ['{ "permissions": { "deny": [] }, "permissions": {} }', "stands twice"],
  ['{\n"agent" "main" }', "ColonExpected on line 2"],
  ["[]", "not a JSON object"],
])("%s is an error that names the cause", (text, message) => {
  expect(() => edit(text, [agent("main"), ...deny("a")])).toThrow(message)
})
