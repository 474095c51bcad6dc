import { join } from "node:path"
import ts from "typescript-6"
import { expect, test } from "vitest"
import { project } from "../support/project.js"

const names = Array.from({ length: 100 }, (_, n) => `tool_${n}`)
const servers = Array.from({ length: 10 }, (_, n) => `server${n}`)
const ids = servers.flatMap((server) => names.map((name) => `${server}.${name}`))
const PRELUDE = `import { definePolicy, emails, fields, fromContext, mcpServer, oneOf, optional, range, registry, toolset } from "toolcrib"
const tools = registry([
  toolset({ Bash: { tags: ["execute"], args: ["command", "timeout"] } }),
  toolset({ pay: { types: { sum: "number", to: "string", rows: { list: { fields: { id: "string", n: "number" } } } } } }),
  ${servers.map((server) => `mcpServer("${server}", ${JSON.stringify(names)})`)},
])
const role = tools.role([])
`

function editor() {
  const file = join(project().root, "config.ts")
  let text = ""
  const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCompilationSettings: () => ({
      strict: true,
      module: ts.ModuleKind.NodeNext,
      target: ts.ScriptTarget.ES2022,
      types: [],
    }),
    getScriptFileNames: () => [file],
    getScriptVersion: (name) => (name === file ? text : ""),
    getScriptSnapshot: (name) =>
      ts.ScriptSnapshot.fromString(name === file ? text : (ts.sys.readFile(name) ?? "")),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
  })
  return {
    offers(code) {
      text = PRELUDE + code.replace("^", "")
      const { entries = [] } =
        service.getCompletionsAtPosition(file, PRELUDE.length + code.indexOf("^"), {}) ?? {}
      return entries
        .map((entry) => entry.name.replaceAll('"', ""))
        .filter(Boolean)
        .sort()
    },
    errors(code) {
      text = PRELUDE + code
      return service
        .getSemanticDiagnostics(file)
        .map((error) => ts.flattenDiagnosticMessageText(error.messageText, "\n"))
    },
  }
}

const policy = (agent, rest = "") =>
  `definePolicy({ registry: tools, context: { tenant: "string", contacts: "string[]", cap: "number" }, agents: { a: { ${agent} }, b: { role } }, ${rest} })`

test("the editor offers exactly the right names at 1,000 tools", () => {
  const { offers } = editor()
  const all = ["Bash", "pay", ...ids].sort()
  const cases = [
    ['tools.role(["^"])', all],
    ['tools.role(["Bash", "^"])', all],
    [policy('role: tools.role(["^"])'), all],
    ['tools.server("^")', servers],
    ['tools.tagged("^")', ["execute"]],
    [
      policy("role, ^"),
      [
        "agentFile",
        "confirm",
        "confirmUnless",
        "files",
        "limits",
        "mayEnable",
        "reaches",
        "sandbox",
        "subagents",
      ],
    ],
    [policy('role, subagents: ["^"]'), ["a", "b"]],
    [policy("role, files: { ^ }"), ["except", "read", "write"]],
    [policy("role, limits: { ^ }"), ["*", ...all]],
    [policy("role, sandbox: { ^ }"), ["domains", "env", "write"]],
    [policy("role, confirmUnless: { pay: { ^ } }"), ["rows", "sum", "to"]],
    [policy('role, limits: { "*": { ^ } }'), ["command", "rows", "sum", "timeout", "to"]],
    [policy("role, limits: { pay: { rows: fields({ ^ }) } }"), ["id", "n"]],
    [
      policy('role, limits: { pay: { rows: fields({ id: oneOf(fromContext("^")) }) } }'),
      ["contacts", "tenant"],
    ],
    [policy('role, limits: { pay: { sum: range({ min: 0, max: fromContext("^") }) } }'), ["cap"]],
    [policy('role, limits: { pay: { to: optional(emails(fromContext("^"))) } }'), ["contacts", "tenant"]],
    [policy("role, limits: { pay: { rows: optional(fields({ id: oneOf([]), ^ })) } }"), ["n"]],
    [policy("role, limits: { pay: { sum: range({ ^ }) } }"), ["max", "min"]],
    [policy('role, limits: { pay: { to: emails(fromContext("^")) } }'), ["contacts", "tenant"]],
    [policy('role, limits: { pay: { sum: optional(range({ max: fromContext("^") })) } }'), ["cap"]],
    [
      policy('role: tools.all, limits: { "*": { to: oneOf(fromContext("^")) } }'),
      ["cap", "contacts", "tenant"],
    ],
    [policy("role", 'rules: [{ atMost: 1, of: tools.role(["pay"]), sum: "^" }]'), ["sum"]],
    [
      policy("role", "rules: [{ after: role, deny: tools.all, unless: { pay: { ^ } } }]"),
      ["rows", "sum", "to"],
    ],
    [
      policy(
        "role",
        'rules: [{ after: role, deny: tools.all, unless: { pay: { to: emails(fromContext("^")) } } }]',
      ),
      ["contacts", "tenant"],
    ],
    [policy("role, limits: { Bash: { ^ } }"), ["command", "timeout"]],
    [policy("role", 'levels: [{ disabled: ["^"] }]'), all],
    [
      policy("role", "rules: [{ ^ }]"),
      "after atMost because confirm deny direct for never neverTogether of only sum unless until".split(" "),
    ],
    [policy("role", 'rules: [{ never: role, for: ["^"] }]'), ["a", "b"]],
  ]
  for (const [code, expected] of cases) expect.soft(offers(code).join(" "), code).toBe(expected.join(" "))
})

test("errors stay short at 1,000 tools", () => {
  const { errors } = editor()
  for (const code of [
    policy('role: tools.role(["server3.tol_7"])'),
    policy("role: tools.all", 'rules: [{ never: tools.server("server3") }]'),
    policy("role, limits: { Bsh: {} }"),
    policy(""),
    policy('role: tools.all, limits: { "*": { to: oneOf(fromContext("tenat")) } }'),
    policy("role: tools.all, limits: { pay: { rows: fields({ di: oneOf([]) }) } }"),
    policy("role: tools.all, limits: { pay: { to: range({}) } }"),
    policy("role", 'rules: [{ atMost: 1, of: tools.all, sum: "to" }]'),
  ]) {
    const found = errors(code)
    expect(found, code).toHaveLength(1)
    expect.soft(found[0].length, found[0]).toBeLessThan(800)
  }
})
