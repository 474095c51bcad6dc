import { commands } from "toolcrib"
import { describe, expect, test } from "vitest"
import { grantOf } from "../support/grants.js"

const TOOL = "github.createIssue"
const judge = (limit) => {
  const grant = grantOf([TOOL], { limits: { [TOOL]: { value: limit } } })
  return (value, cwd) => grant.decide(TOOL, { value }, { cwd }).verdict
}
const table = (allowed, denied) => [
  ...allowed.map((value) => [value, "allow"]),
  ...denied.map((value) => [value, "deny"]),
]

describe("commands", () => {
  const verdict = judge(commands(["git status", "git  diff *", "git log  *", "head *"]))
  test.each(
    table(
      [
        "git status",
        "git diff | head",
        'git diff "a;b"',
        "git diff 'a $(b) `c`' \\$HOME",
        "git status && git diff || head; head &",
        "git status\ngit diff",
        "git diff 2>&1 |& head >&2",
        `"git" 'sta'tus`,
        "git diff *.ts src/{a,b}.ts ~/x HEAD@{1} HEAD^ a=b",
        "git log --grep='a$' --format=$'%h\\t%s'",
        "git log \\\n  --oneline",
        "git status # && touch x",
        `git log --grep="a$|b$" '$=x' \\$=x a$`,
      ],
      [
        "git log && touch x",
        "git log; touch x",
        "git log\ntouch x",
        "git log & touch x",
        "git log | sh",
        "git statusx",
        "git status --short",
        "git status *",
        "git status ''",
        "git log $+commands['$(touch x)']",
        "git log $=TOKEN",
        'git log "$~TOKEN"',
        "git log a$^TOKEN*",
        "git log [$=TOKEN]",
        "git log $é",
        "git log =(touch x)",
        "head (#`touch x`",
        "head \\\n( head",
        "git log *(e:'touch x':)",
        "git",
        "git -C . status",
        '"git status"',
        "/usr/bin/git status",
        "git st*",
        "git log $(touch x)",
        'git log "`touch x`"',
        "git log $HOME",
        // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
        "git log ${x:=y}",
        "git log $((1))",
        "git log $[1]",
        "git log <(touch x)",
        "git log {a,$(touch x)}",
        "git log {$,}HOME",
        "git log [$(touch x)]",
        'git log "$\\\n(touch x)"',
        "git log @(a)",
        "PAGER=sh git log",
        "git log > x",
        "git log >& x",
        "git log >&1x",
        "git status 22>&1",
        "git log &> x",
        "git log 2>/dev/null",
        "git log {fd}>&1",
        "head < .env",
        "head <<EOF\n$(touch x)\nEOF",
        "head <<< x",
        "head() { touch x; }; head",
        "(git log)",
        "{ git log; }",
        "time git log",
        "if head; then head; fi",
        "git log 'open",
        "git log &&",
        "git log\r",
        "git log a\u0000b",
        "git log a\\\nb",
        "git log {a,b}'$'",
        "",
        "# nothing",
        `git log ${"a".repeat(65_536)}`,
        `git log ${"$(".repeat(20_000)}`,
        ["git status"],
        undefined,
      ],
    ),
  )("line %#", (line, expected) => expect(verdict(line), String(line).slice(0, 80)).toBe(expected))

  test("an empty list allows nothing", () => expect(judge(commands([]))("ls")).toBe("deny"))
})
