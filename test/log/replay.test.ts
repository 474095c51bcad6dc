import { openSession } from "toolcrib/hierarchy"
import { memoryLedger } from "toolcrib/runtime"
import { expect, test } from "vitest"
import { bash, logged, read, start, write } from "./support.js"

const dev = (ids, more = "") => `dev: { role: tools.role(${JSON.stringify(ids)}), ${more} },`
const list = (...entries) => `limits: { Bash: { command: commands(${JSON.stringify(entries)}) } }`
const refund = (amount) => ["shop.refund", { amount, tenant: "t1" }]
const mail = ["shop.mail", { to: "a@example.com" }]
const CONFIRMED = dev(["shop.mail"], 'confirm: tools.role(["shop.mail"])')
const BUDGET = 'rules: [{ atMost: 1, of: tools.role(["shop.refund"]) }]'
const TENANT = dev(
  ["shop.refund"],
  'limits: { "*": { tenant: oneOf(fromContext("id")), amount: range({ max: 9 }) } }',
)
const observe = { mode: "observe" }

test.each([
  {
    name: "a tool is taken away",
    before: dev(["Read"]),
    after: dev([]),
    calls: [read("a")],
    answers: ["allow>deny"],
  },
  {
    name: "a list of commands changes",
    before: dev(["Bash"], list("ls", "pwd")),
    after: dev(["Bash"], list("ls", "date")),
    calls: [bash("ls"), bash("pwd"), bash("date"), bash("id")],
    answers: ["allow>deny", "deny>allow", "same", "same"],
  },
  {
    name: "files is added after observing",
    before: dev(["Write", "Grep", "Glob"]),
    after: dev(["Write", "Grep", "Glob"], 'files: { read: ["src/**"], write: ["src/**"] }'),
    options: observe,
    calls: [write("src/a"), write("b"), ["Grep", { pattern: "x" }], ["Glob", { pattern: "*", path: "src" }]],
    answers: ["allow>deny", "allow>deny", "same", "same"],
  },
  {
    name: "a limit is added on an argument that was not logged",
    before: dev(["Bash", "Grep"]),
    after: dev(["Bash", "Grep"], `${list("ls")}, files: { read: ["src/**"] }`),
    calls: [bash("ls"), ["Grep", { path: "src" }]],
    answers: ["argument", "argument"],
  },
  {
    name: "a search was refused for its pattern",
    before: dev(["Glob"], "files: {}"),
    calls: [["Glob", { path: ".", pattern: "../*" }]],
    answers: ["same"],
  },
  {
    name: "an argument is hidden",
    before: dev(["shop.lookUp"], 'limits: { "shop.lookUp": { token: oneOf(["abc"]) } }'),
    calls: [["shop.lookUp", { token: "abc" }]],
    answers: ["argument"],
  },
  {
    name: "a limit takes the session's context",
    before: TENANT,
    rest: 'context: { id: "string" }',
    options: { open: (grant) => openSession(grant, { context: { id: "t1" } }) },
    calls: [refund(1), refund(10)],
    answers: ["context", "same"],
  },
  {
    name: "levels gave and took tools",
    before: dev(["Read"], 'mayEnable: tools.role(["Grep"])'),
    options: { open: (grant) => openSession(grant, { levels: [{ enabled: ["Grep"], disabled: ["Read"] }] }) },
    calls: [read("a"), ["Grep", {}]],
    answers: ["levels", "levels"],
  },
  {
    name: "a budget ran out",
    before: dev(["shop.refund"]),
    rest: BUDGET,
    options: { ledger: memoryLedger() },
    calls: [refund(1), refund(1)],
    answers: ["history", "history"],
  },
  {
    name: "a budget is dropped",
    before: dev(["shop.refund"]),
    rest: BUDGET,
    restAfter: "",
    options: { ledger: memoryLedger() },
    calls: [refund(1), refund(1)],
    answers: ["deny>allow", "same"],
  },
  {
    name: "a person said yes and no",
    before: CONFIRMED,
    calls: [mail, [...mail, { approved: true }], [...mail, { declined: true }]],
    answers: ["same", "same", "same"],
  },
  {
    name: "an approval is dropped",
    before: CONFIRMED,
    after: dev(["shop.mail"]),
    options: { approve: () => false },
    calls: [mail],
    answers: ["confirm>allow"],
  },
  {
    name: "an approval is added",
    before: dev(["shop.mail"]),
    after: CONFIRMED,
    calls: [mail],
    answers: ["allow>confirm"],
  },
  {
    name: "the host refused, or asked by itself",
    before: dev(["shop.mail"]),
    calls: [
      [...mail, { refusal: () => "It is hidden." }],
      [...mail, { declined: true }],
    ],
    answers: ["answer", "host"],
  },
  {
    name: "a call came from an agent that is no subagent",
    before: `${dev([], "subagents: []")} other: { role: tools.role(["Read"]) }`,
    calls: [[...read("a"), { agent: "other" }], [...read("a"), { agent: "gone" }], start("other")],
    answers: ["agent", "caller", "same"],
  },
  {
    name: "a search met an exception away from its own host",
    before: dev(["Grep"], 'files: { except: ["*.json"] }'),
    calls: [["Grep", { path: "." }]],
    answers: ["host"],
  },
  {
    name: "nothing changed",
    before: dev(["Write", "Read"]),
    calls: [write("a"), write(".mcp.json"), ["Write", {}], read("b"), ["constructor"], ["__proto__"]],
    answers: Array(6).fill("same"),
  },
])("$name", async ({ before, after = before, rest = "", restAfter = rest, calls, options, answers }) => {
  const user = logged(before, rest)
  await user.call(calls, options)
  user.configure(after, restAfter)
  const { same, different, unknown } = (await user.report()).comparison
  const each = ({ rows }, word) => rows.flatMap((row) => Array(row.count).fill(word(row)))
  const found = [
    ...each(different, ({ was, now }) => `${was}>${now}`),
    ...each(unknown, ({ lacks }) => lacks),
    ...Array(same).fill("same"),
  ]
  expect(found.sort()).toEqual(answers)
})

test("paths are judged from the config's folder, wherever the command runs", async () => {
  const user = logged(dev(["Write"], 'files: { write: ["src/**"] }'), "", { "docs/a.md": "" })
  expect(await user.call([write("src/a"), write(`${user.root}/src/b`)])).toEqual(["allow", "allow"])
  const { stdout } = await user.toolcrib(["log", "-f", "json"], { cwd: "docs" })
  expect(JSON.parse(stdout).comparison.same).toBe(2)
})
