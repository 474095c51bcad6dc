import { tool as claudeTool } from "@anthropic-ai/claude-agent-sdk"
import { tool as langChainTool } from "@langchain/core/tools"
import { tool as openAiTool, webSearchTool } from "@openai/agents"
import { tool as aiTool, jsonSchema, zodSchema } from "ai"
import { mcpServer, openServer, registry, toolset } from "toolcrib"
import { describe, expect, test, vi } from "vitest"
import { z } from "zod"
import * as mini from "zod/mini"
import { z as z3 } from "zod/v3"

const run = vi.fn()
const shapeWith = (z) => ({
  amount: z.number(),
  lines: z.array(z.object({ sku: z.enum(["a", "b"]), gift: z.nullable(z.boolean()) })),
  note: z.optional(z.string()),
})
const schema = z.object(shapeWith(z))
const json = structuredClone(z.toJSONSchema(schema))
const REFUND = {
  args: ["amount", "lines", "note"],
  types: {
    amount: "number",
    lines: { list: { fields: { gift: "boolean", sku: "string" } } },
    note: "string",
  },
  optional: ["note"],
}
const about = { name: "refund", description: "" }
const specOf = (tool) => toolset({ tool }).tools.tool
const typeOf = (a, more = {}) => specOf({ type: "object", properties: { a }, ...more }).types.a

describe("a framework's tools", () => {
  test.each([
    ["the AI SDK with zod", { refund: aiTool({ inputSchema: schema, execute: run }) }],
    ["the AI SDK with jsonSchema", { refund: aiTool({ inputSchema: jsonSchema(json), execute: run }) }],
    [
      "the AI SDK with a lazy schema",
      { refund: aiTool({ inputSchema: () => zodSchema(schema), execute: run }) },
    ],
    ["OpenAI Agents", [openAiTool({ ...about, parameters: json, strict: false, execute: run })]],
    ["OpenAI Agents in strict mode", [openAiTool({ ...about, parameters: schema, execute: run })]],
    ["LangChain with zod", [langChainTool(run, { ...about, schema, tags: ["traced"] })]],
    ["LangChain with JSON Schema", [langChainTool(run, { ...about, schema: json })]],
    ["the Claude Agent SDK", [claudeTool("refund", "", shapeWith(z), run)]],
    ["an MCP definition", [{ ...about, inputSchema: json }]],
    ["an Anthropic definition", [{ ...about, input_schema: json }]],
    ["zod 4", { refund: schema }],
    ["zod 3", { refund: z3.object(shapeWith(z3)).refine(run) }],
    ["zod/mini", { refund: mini.object(shapeWith(mini)) }],
    ["JSON Schema", { refund: json }],
  ])("%s gives names, arguments and types, and nothing is run", (_, tools) => {
    expect(toolset(tools).tools).toEqual({ refund: REFUND })
    expect(registry([mcpServer("shop", tools)]).all.tools).toEqual(["shop.refund"])
    expect(run).not.toHaveBeenCalled()
  })

  test.each([
    ["a promised schema", aiTool({ inputSchema: jsonSchema(async () => Promise.reject(new Error("down"))) })],
    ["a Standard Schema that only validates", { "~standard": { version: 1, vendor: "x", validate: run } }],
    ["a transform of the whole input", schema.transform(run)],
    ["the same in zod 3", z3.object({ a: z3.string() }).transform(run)],
    ["a union of objects", z.union([schema, z.object({ a: z.string() })])],
    ["a record", z.record(z.string(), z.string())],
    ["a bare string", z.string()],
    ["a provider's tool", webSearchTool()],
  ])("%s has unknown arguments", (_, tool) => expect(specOf(tool)).toEqual({}))

  test("an argument that JSON lacks, or that is transformed, hides no other", () => {
    const inputSchema = z.object({
      at: z.date(),
      n: z.string().transform(Number),
      page: z.number().default(1),
    })
    expect(specOf({ inputSchema })).toMatchObject({
      types: { at: "unknown", n: "unknown", page: "number" },
      optional: ["page"],
    })
  })

  test("with adds tags and does, and holds does to the schema", () => {
    const source = toolset({ refund: schema })
    expect(
      source.with({ tags: { money: ["refund"] }, does: { refund: { reads: "note" } } }).tools.refund,
    ).toEqual({
      ...REFUND,
      tags: ["money"],
      does: { reads: ["note"] },
    })
    expect(() => source.with({ does: { refund: { reads: "not" } } })).toThrow('unknown argument "not"')
  })

  test.each([
    [{ refund: run }, "expected an object"],
    [[aiTool({ inputSchema: schema })], "Give a record by name"],
    [{ refund: { inputSchema: schema, tags: ["money"] } }, "Give it to .with({ tags })"],
    [{ refund: { schema, does: {} } }, "Give it to .with({ does })"],
    [{ refund: { types: { a: "int" } } }, 'but found "int"'],
    [{ refund: { types: { a: { lst: "string" } } } }, 'Did you mean "list"'],
    [{ refund: { args: ["a"], types: { b: "string" } } }, 'unknown argument "b"'],
    [{ refund: { types: { a: "string" }, optional: ["b"] } }, 'unknown argument "b"'],
  ])("a wrong declaration is refused: %#", (tools, message) => {
    expect(() => toolset(tools)).toThrow(message)
    expect(run).not.toHaveBeenCalled()
  })
})

describe("JSON Schema", () => {
  test.each([
    [{ type: "integer" }, "number"],
    [{ type: ["string", "null"] }, "string"],
    [{ type: ["integer", "number"] }, "number"],
    [{ type: ["string", "number"] }, "unknown"],
    [{ anyOf: [{ type: "null" }, { type: "array", items: { const: 1 } }] }, { list: "number" }],
    [{ oneOf: [{ type: "string" }, { type: "array" }] }, "unknown"],
    [{ enum: ["a", null] }, "string"],
    [{ enum: ["a", 1] }, "unknown"],
    [{ type: "array", prefixItems: [{ type: "string" }], items: { type: "number" } }, { list: "unknown" }],
    [{ type: "object" }, "unknown"],
    [{ properties: { b: {} }, allOf: [{ properties: { c: {} } }] }, "unknown"],
    [{ allOf: [{ $ref: "#/$defs/a~1b" }] }, "boolean"],
    [{ $ref: "#/$defs/none" }, "unknown"],
    [{ $ref: "#/properties/a" }, "unknown"],
    [{ anyOf: [{ $ref: "#/properties/a" }, { $ref: "#/properties/a" }] }, "unknown"],
    [{ $ref: "other.json#/$defs/a~1b" }, "unknown"],
    [true, "unknown"],
  ])("%j is %j", (part, type) => {
    expect(typeOf(part, { $defs: { "a/b": { type: "boolean" } } })).toEqual(type)
  })

  test("a recursive type ends at a depth of 6, and a wide one at 500 parts", () => {
    const self = { $ref: "#/properties/a" }
    expect(JSON.stringify(typeOf({ type: "array", items: self })).match(/list/g)).toHaveLength(6)
    const properties = Object.fromEntries([..."abcdefghij"].map((name) => [name, self]))
    expect(JSON.stringify(typeOf({ properties })).match(/"[a-j]"/g).length).toBeLessThan(560)
  })
})

describe("openServer", () => {
  const tenants = openServer("tenant_*", {
    tags: ["untrusted"],
    args: ["tenantId"],
    local: false,
    app: "Own",
  })

  test("it is one tool", () => {
    const tools = registry([tenants.with({ tags: { outbound: ["*"] } }), mcpServer("tenant", ["a"])])
    for (const role of [tools.server("tenant_*"), tools.tagged("untrusted"), tools.tagged("outbound")])
      expect(role.tools).toEqual(["tenant_*.*"])
    expect(tools.sources[0]).toMatchObject({ open: true, local: false, app: "Own" })
    expect(tenants.tools).toEqual({ "*": { tags: ["untrusted"], args: ["tenantId"] } })
  })

  test.each(["*", "tenant", "a*b*", "a.b*", "a**", "a*\n", 1])("%j is no pattern", (pattern) => {
    expect(() => openServer(pattern)).toThrow("and then one *")
  })

  test.each([
    [mcpServer("tenant_crm", ["a"]), 'server "tenant_crm"'],
    [mcpServer("tenant.crm", []), 'server "tenant.crm"'],
    [mcpServer("tenant", ["crm__a"]), 'tool "tenant.crm__a"'],
    [toolset(["tenant_crm.a"]), 'tool "tenant_crm.a"'],
    [toolset(["mcp__tenant_crm__a"]), 'tool "mcp__tenant_crm__a"'],
    [openServer("tenant_eu_*"), 'open server "tenant_eu_*"'],
    [openServer("ten*"), 'open server "tenant_*"'],
    [openServer("tenant_*"), 'open server "tenant_*"'],
  ])("nothing else may match its pattern: %#", (other, what) => {
    expect(() => registry([tenants, other])).toThrow(`also matches ${what}`)
  })
})
