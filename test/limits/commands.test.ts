import { commands } from "toolcrib"
import { describe, expect, test } from "vitest"
import { commandsKind } from "../../dist/limits/commands.js"
import { grantOf } from "../support/grants.js"
import { judge, TOOL, table } from "../support/limits.js"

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
        "git log {fd}>&1",
        "head < .env",
        "head <<EOF\n$(touch x)\nEOF",
        "head <<< x",
        "head() { touch x; }; head",
        "{ git log; }",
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

describe("forms that do no more than the listed commands", () => {
  const list = [
    "git status",
    "git commit *",
    "cat *",
    "cd *",
    "sh",
    "node",
    "bash -s *",
    "python3 *",
    "CI=1 npm test",
    "PATH=bin make",
  ]
  const verdict = judge(commands(list))
  const text = (body) => `"$(cat <<'EOF'\n${body}\nEOF\n)"`
  const commit = (body) => `git commit -m ${text(body)}`
  test.each(
    table(
      [
        ...[">", "2>", "&>", ">>", "<", "2> "].map((operator) => `git status ${operator}/dev/null`),
        "(cd a && git status) >/dev/null 2>&1",
        "( (git status) | cat)",
        "time git status | cat",
        "time (git status); time cat",
        "timeout 1.5m git -C . status",
        "git -C /work status",
        'cd a && git -C "/work/" status',
        "CI=1 npm test",
        "time CI=1 timeout 60 npm test",
        "PATH=bin make",
        "cat <<'EOF'\n$(touch x) it's )\nEOF",
        'cat <<-"EOF" | cat && sh\n\ta\n\tEOF\ngit status',
        "git commit -a -F - <<\\EOF\nDon't\nEOF",
        "python3 - <<'EOF'\nprint(1)\nEOF",
        commit("fix(cli): call `run()` for \"a\" and 'b' (#12)\n\n## Why\nCosts $5."),
        `${commit("a")} && git status`,
      ],
      [
        ...["/dev/null2", "/dev/null/../x", "/dev/nul?", "dev/null", "/dev/null >x", "/dev/null(N)"].map(
          (path) => `cat >${path}`,
        ),
        ...["22>", "{fd}>", "{PATH} >", "2&>", "<>", ">!"].map((operator) => `cat ${operator}/dev/null`),
        "</dev/null",
        ...[
          "(touch x)",
          "(cat) >x",
          "((cat))",
          "((cat) )",
          "()",
          "() cat",
          "(cat) x",
          "(cat",
          "{ cat; } >/dev/null",
        ],
        ...[
          "time",
          "time touch x",
          "time -p cat",
          "time(cat)",
          "time (time cat)",
          "time ! cat",
          "! cat",
          "cat | time cat",
        ],
        ...["60", "60 touch x", "-s 9 60 cat", "cat cat", "6* cat", "60 CI=1 npm test"].map(
          (rest) => `timeout ${rest}`,
        ),
        ...["/", "/work/a", "/work/a/..", "../work", "/wor?", "''", "~", ". -C a", ". -c a=b"].map(
          (path) => `git -C ${path} status`,
        ),
        ...["", "CI=2", "CI+=1", "'CI=1'", "CI=1 A=1", "CI=1;", "CI=1$(cat)"].map(
          (start) => `${start} npm test`,
        ),
        "CI=1 git status",
        "PATH=bin timeout 1 make",
        ...[
          "sh",
          "node",
          "bash -s",
          "timeout 1 sh",
          "(sh)",
          "git commit -p -F -",
          "git commit -a",
          "cat 3",
        ].map((to) => `${to}<<'EOF'\ntouch x\nEOF`),
        ...["| sh", "| cat | node", "| (cd a; sh)", "|& timeout 1 sh", ">/dev/null | sh", ">x"].map(
          (to) => `cat <<'EOF' ${to}\ntouch x\nEOF`,
        ),
        "(cat <<'EOF'\ntouch x\nEOF\n) | sh",
        "cat <<EOF\na\nEOF",
        "cat <<'EOF'\na",
        "cat <<'EOF' 'a\nEOF\n'\nEOF",
        "cat <<'EOF'\na \\\nEOF\ncat",
        "cat <<'EOF'\na\nEOF\ntouch x",
        ...[
          "a)",
          ")(",
          "(a",
          "don't",
          'a"',
          "a`",
          "(a #)",
          "\\(a)",
          '"$(a)"',
          "EOF\ntouch x",
          "EOF (a)",
          "a \\",
        ].map(commit),
        `git status ${text("")}`,
        `git ${text("status")}`,
        text("cat"),
        commit("a").replaceAll('"', ""),
        commit("a").replaceAll("'", ""),
        commit("a").replace("'\n", "' | sh\n"),
        commit("a").replace("\n)", "\n\u00a0)"),
        `${"( ".repeat(16_000)}cat${" )".repeat(16_000)}`,
      ],
    ),
  )("line %#", (line, expected) => expect(verdict(line, "/work"), line.slice(0, 80)).toBe(expected))

  test("git -C knows the process's working directory, and no pattern for one", () => {
    expect(verdict(`git -C '${process.cwd()}' status`)).toBe("allow")
    expect(["'/[a]'", "/[a]"].map((path) => verdict(`git -C ${path} status`, "/[a]"))).toEqual([
      "allow",
      "deny",
    ])
  })

  test("an entry that is only a variable allows nothing", () => {
    expect(["CI=1", "CI=1 ls", "'CI=1'"].map((line) => judge(commands(["CI=1"]))(line))).toEqual([
      "deny",
      "deny",
      "deny",
    ])
  })

  test.each(["CI=1 *", "A=1 B+=2 *"])("%j is no entry, as it names no program", (entry) =>
    expect(() => judge(commands([entry]))).toThrow("expected plain words"),
  )

  test.each([
    [
      "cat a | timeout 5 git stash",
      '"git stash" is not an allowed command (nearest: "git status", "git commit *", ',
    ],
    ["npm test", '(nearest: "CI=1 npm test", '],
    ["cat a 2>log", '"2>log" is not a redirection'],
    ["cat; for a in b; do cat; done", '"for a in b; do cat; done" is more than'],
    [commit("don't"), "pass it as a plain quoted argument"],
  ])("the refusal of %j names the part to change, and not the whole list", (command, part) => {
    const { reason } = grantOf(["Bash"], { limits: { Bash: { command: commands(list) } } }).decide("Bash", {
      command,
    })
    expect(reason).toContain(part)
    expect(reason).toContain("Allowed: 10 listed commands.")
    expect(reason).not.toContain("python3")
  })
})

test.each([
  ["npm *", "CI=1 npm test", false],
  ["CI=1 npm test", "npm test", false],
  ["CI=1 npm *", "CI=2 npm test", false],
  ["CI=1 npm *", "CI=1 A=1 npm test", false],
  ["CI=1 npm *", "CI=1 npm test", true],
])("to diff, %j covers %j: %s", (before, after, covers) =>
  expect(commandsKind.compare(commands([before]), commands([after])).allows).toEqual(covers ? [] : [after]),
)

test.each(["f() ".repeat(3000), "coproc ".repeat(5000)])("deep nesting %# is refused, not thrown", (line) =>
  expect(judge(commands(["ls"]))(line)).toBe("deny"),
)

test.each([
  ["git -C . commit -F - <<'EOF'\nx\nEOF", ["git commit *"], "git *"],
  ["timeout 5 cat <<'EOF'\nx\nEOF", ["cat"], "timeout *"],
])("a further entry takes nothing away from %j", (line, entries, further) =>
  expect([entries, [...entries, further]].map((list) => judge(commands(list))(line))).toEqual([
    "allow",
    "allow",
  ]),
)

test.each([
  ["timeout -k 5 60 ls", "timeout takes only a duration"],
  ["git -C sub log", "git -C takes only"],
  ["ls | time ls", "time may only start a pipeline"],
  ["(cat) <<'EOF'\nx\nEOF", "must follow a command"],
])("the refusal of %j says %j", (value, text) => {
  const grant = grantOf([TOOL], { limits: { [TOOL]: { value: commands(["ls", "cat", "git log"]) } } })
  expect(grant.decide(TOOL, { value }).reason).toContain(text)
})
