// Mistakes with typed arguments. ^ marks where the one error of a line must be.

export const FILES = {
  "tools.ts": `import { tool } from "ai"
import { z } from "zod"
const tenantId = z.string()
const execute = async () => "done"
export const lines = z.array(z.object({ sku: z.string(), box: z.object({ kg: z.number() }).optional() }))
export const supportTools = {
  refund: tool({ inputSchema: z.object({ tenantId, amount: z.number(), lines: lines.optional() }), execute }),
  sendEmail: tool({ inputSchema: z.object({ tenantId, to: z.array(z.string()), body: z.string() }), execute }),
  verifyCustomer: tool({ inputSchema: z.object({ tenantId, code: z.number() }), execute }),
  now: tool({ inputSchema: z.object({}), execute }),
  readPage: tool({ inputSchema: z.object({ url: z.string(), code: z.string().nullish() }), execute }),
}`,
  "toolcrib.config.ts": `import { definePolicy, emails, fromContext, oneOf, openServer, range, registry, toolset } from "toolcrib"
import { supportTools } from "./tools.js"
const own = toolset(supportTools).with({ tags: { untrusted: ["readPage"], outbound: ["sendEmail"] } })
export const tools = registry([own, openServer("tenant_*", { tags: ["foreign"], args: ["query"] })])
export const sameTenant = oneOf(fromContext("tenantId"))
export default definePolicy({
  registry: tools,
  context: { tenantId: "string", contacts: "string[]" },
  agents: {
    support: {
      role: tools.all,
      limits: {
        "*": { tenantId: oneOf(fromContext("tenantId")) },
        refund: { amount: range({ min: 0, max: 1000 }) },
      },
      confirmUnless: { refund: { amount: range({ max: 100 }) } },
    },
  },
  rules: [
    { atMost: 3, of: tools.role(["sendEmail"]) },
    { atMost: 2000, of: tools.role(["refund"]), sum: "amount" },
    { until: tools.role(["verifyCustomer"]), deny: tools.role(["refund"]) },
    {
      after: tools.tagged("untrusted"),
      confirm: tools.tagged("outbound"),
      unless: { sendEmail: { to: emails(fromContext("contacts")) } },
    },
  ],
})`,
}

export const PRELUDE = `import { tool as claudeTool } from "@anthropic-ai/claude-agent-sdk"
import { tool as langChainTool } from "@langchain/core/tools"
import { tool as openAiTool } from "@openai/agents"
import { jsonSchema, tool, type ToolSet } from "ai"
import { absent, type AgentSpec, definePolicy, emails, fields, fromContext, mcpServer, oneOf, optional, paths, range, registry, toolset } from "toolcrib"
import { aiSdkTools } from "toolcrib/ai-sdk"
import { claudeOptions } from "toolcrib/claude"
import { compilePolicy, openSession, restoreSession } from "toolcrib/hierarchy"
import { langchainMiddleware } from "toolcrib/langchain"
import { openaiAgentsTools } from "toolcrib/openai-agents"
import { type ApprovalRequest, type Grant, type Guard, type Limit, type GuardOptions, guard } from "toolcrib/runtime"
import { z } from "zod"
import { z as z3 } from "zod/v3"
import { agents, type ToolId } from "./generated/agents.js"
import config, { sameTenant, tools } from "./toolcrib.config.js"
import { supportTools } from "./tools.js"
const context = { tenantId: "string", contacts: "string[]", cap: "number" } as const
const values = { tenantId: "t1", contacts: ["ann@example.com"] }
export const byHand = toolset({ a: { types: { n: "number" }, optional: ["n"] }, b: { args: ["n"] } })
export const session = openSession(agents.support, { context: values })
export const guarded = guard(session)
const [refund, mail] = [tools.role(["refund"]), tools.role(["sendEmail"])]
const foreign = registry([toolset(["weather"])]).all
const schema = z.object({ n: z.number() })
const openAi = openAiTool({ name: "t", description: "", parameters: schema, execute: () => "" })
const langChain = langChainTool(() => "", { name: "t", schema })
declare const loose: { limit: Limit; set: ToolSet; agent: AgentSpec<string, "a">; options: GuardOptions<ToolId>; text: string }
`

const agent = (fields) => `definePolicy({ registry: tools, context, agents: { a: { ${fields} } } })`
const limits = (given) => agent(`role: tools.all, limits: { ${given} }`)
const rule = (given) => `definePolicy({ registry: tools, context, agents: {}, rules: [{ ${given} }] })`

/** Ways to declare a tool `t` with the number `n`. */
const SOURCES = [
  "{ t: tool({ inputSchema: schema }) }",
  "{ t: tool({ inputSchema: jsonSchema<{ n: number }>({}) }) }",
  "{ t: { inputSchema: () => jsonSchema<{ n: number }>({}) } }",
  "{ t: openAi }",
  "[langChain]",
  '{ t: claudeTool("t", "", schema.shape, async () => ({ content: [] })) }',
  "{ t: schema }",
  "{ t: z3.object({ n: z3.number() }) }",
  '{ t: { type: "object", properties: { n: { type: "integer" } } } }',
  '[{ name: "t", inputSchema: { type: "object", properties: { n: { type: "number" } } } }]',
  '{ t: { types: { n: "number" }, optional: ["n"] } }',
]
const from = (source, given) =>
  `{ const own = registry([mcpServer("s", ${source})]); definePolicy({ registry: own, agents: { a: { role: own.all, limits: { "s.t": { ${given} } } } } }) }`

export const WRONG = [
  ...SOURCES.flatMap((source) => [
    [from(source, "^m: range({})"), "unknown argument 'm' of tool 's.t'"],
    [from(source, "^n: emails([])"), "this emails() takes the type string, but 'n' has the type number"],
  ]),
  ["toolset(^[openAi])", "Give a record by name"],
  ["toolset(^loose.set)", "write `satisfies`"],
  ['toolset(supportTools).with({ does: { readPage: { ^reads: "uri" } } })', '"uri"'],
  [
    limits("refund: { ^tenantId: range({ max: 1 }) }"),
    "takes the type number, but 'tenantId' has the type string",
  ],
  [limits("sendEmail: { ^to: range({ max: 1 }) }"), "'to' has the type list"],
  [limits("refund: { ^tenantId: oneOf([1]) }"), "this oneOf() takes the type number"],
  [limits("refund: { ^amount: optional(paths([])) }"), "this paths() takes the type string"],
  [limits("refund: { ^amount: fields({ a: absent() }) }"), "this fields() takes the type object"],
  [limits("refund: { amount: range({ max: 1, ^mni: 0 }) }"), "'mni' does not exist"],
  [limits("refund: { ^amount: 100 }"), "expected a limit"],
  [limits("refund: { ^lines: fields({ skew: oneOf([]) }) }"), "unknown field 'skew' of 'lines'"],
  [
    limits("refund: { ^lines: fields({ box: fields({ kg: emails([]) }) }) }"),
    "'lines.box.kg' has the type number",
  ],
  [limits('refund: { ^tenantId: oneOf(fromContext("tenant")) }'), "unknown context key 'tenant'"],
  [limits('refund: { ^tenantId: oneOf(fromContext("cap")) }'), "the context's 'cap' has the type number"],
  [
    limits('refund: { ^amount: range({ max: fromContext("contacts") }) }'),
    "'contacts' has the type string[]",
  ],
  [limits('sendEmail: { ^to: emails(fromContext("cap")) }'), "the context's 'cap' has the type number"],
  [limits("refund: { ^tenantId: sameTenant }").replace("context, ", ""), "unknown context key 'tenantId'"],
  [limits('"*": { ^tenantID: sameTenant }'), "none of these tools has the argument 'tenantID'"],
  [limits('"*": { ^code: range({}) }'), "'code' has the type string"],
  [limits('"tenant_*.*": { ^qery: absent() }'), "unknown argument 'qery'"],
  [agent('role: refund, limits: { "*": { ^url: absent() } }'), "none of these tools has the argument 'url'"],
  [agent("role: refund, confirmUnless: { ^refnd: {} }"), "unknown tool 'refnd'"],
  [agent("role: refund, confirmUnless: { refund: { ^amount: emails([]) } }"), "takes the type string"],
  ['definePolicy({ registry: tools, context: { ^a: "boolean" }, agents: {} })', '"boolean"'],
  ['definePolicy({ registry: tools, ^mode: "watch", agents: {} })', '"watch"'],
  [rule("atMost: 1, ^of: foreign"), "tool 'weather' is not in the registry"],
  [rule("until: mail, ^deny: foreign"), "tool 'weather' is not in the registry"],
  [rule("^after: foreign, confirm: mail"), "tool 'weather' is not in the registry"],
  [rule('atMost: 1, of: refund, ^sum: "amont"'), `to type '"amount"'`],
  [
    rule('atMost: 1, of: refund.union(mail), ^sum: "amount"'),
    "'amount' is no numeric argument of 'sendEmail'",
  ],
  [rule("^atMost: 1"), "atMost needs of"],
  [rule("^after: mail"), "after needs either deny or confirm"],
  [rule("after: refund, deny: mail, unless: { sendEmail: { ^too: absent() } }"), "unknown argument 'too'"],
  [rule("after: refund, deny: mail, unless: { ^refund: {} }"), "the rule does not restrict 'refund'"],
  ['tools.server(^"tenant_crm")', '"tenant_crm"'],
  ["^openSession(agents.support)", "Expected 2 arguments"],
  ["openSession(agents.support, ^{ levels: [] })", "'context' is missing"],
  ['openSession(agents.support, { ^context: { tenantId: "t1" } })', "'contacts' is missing"],
  ["openSession(compilePolicy(config).support, { context: { ...values, ^tenantId: 1 } })", "'number'"],
  ['guard(session, { approve: (call) => call.tool === "refund" && call.input.^amont < 5 })', "'amount'"],
  ['guard(session, { onDecision: ({ agent }) => ^agent === "suport" })', "no overlap"],
  [
    'aiSdkTools(session, { approve: ({ tool, input }) => tool === "sendEmail" && ^input.body > 1 })',
    "'string'",
  ],
  ["^aiSdkTools(session, { servers: { tenat_crm: {} } })", "tenat_crm is not in the registry"],
]

const APPROVE =
  'approve: ({ tool, input }) => tool === "refund" && input.amount < 5 && !input.lines?.[0]?.sku'

export const RIGHT = [
  ...SOURCES.map((source) => from(source, "n: range({ max: 1 })")),
  from("{ t: tool({ inputSchema: jsonSchema({}) }) }", "any: emails([])"),
  from('{ t: { args: ["a", "n"], types: { n: "number" } } }', "a: emails([]), n: oneOf([1])"),
  limits(
    'refund: { amount: range({ min: 0, max: fromContext("cap") }), tenantId: oneOf(fromContext("contacts")) }',
  ),
  limits(
    'refund: { lines: optional(fields({ sku: oneOf(["a"]), box: optional(fields({ kg: range({}) })) })) }',
  ),
  limits(
    'refund: { amount: loose.limit, tenantId: oneOf(fromContext(loose.text)) }, sendEmail: { to: oneOf(["a"]) }',
  ),
  agent('role: tools.parse([]), mayEnable: refund, limits: { "*": { url: absent(), code: range({}) } }'),
  "definePolicy({ registry: tools, agents: { a: loose.agent } })",
  rule('atMost: 1, of: tools.parse([]), sum: "any"'),
  rule('after: refund, deny: mail, unless: { "*": { tenantId: sameTenant } }'),
  "openSession(openSession(session).narrow({}), { levels: [] }) satisfies Grant<ToolId>",
  `claudeOptions(guard(restoreSession(agents, {}), { ${APPROVE} }))`,
  `guard(() => session, { ${APPROVE} }) satisfies Guard<ToolId>`,
  'guard(session, { approve: ({ tool }) => tool === "tenant_crm.search" })',
  "guard(session, loose.options)",
  "guard(session, { approve: (request: ApprovalRequest) => request.input === 1 })",
  `aiSdkTools(session, { tools: supportTools, servers: { tenant_crm: {} }, ${APPROVE} })`,
  "aiSdkTools(guard(session), { tools: supportTools })",
  `langchainMiddleware(session, { ${APPROVE} })`,
  `openaiAgentsTools(session, { ${APPROVE} })`,
]
