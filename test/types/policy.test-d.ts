import { claudeCode, definePolicy, mcpServer, type Role, registry, type ToolsOf } from "toolcrib"
import {
  compilePolicy,
  getAvailableTools,
  openSession,
  resolveToolConfig,
  restoreSession,
} from "toolcrib/hierarchy"
import { fixer, generator, implementer, reviewer } from "toolcrib/presets"
import type { Grant } from "toolcrib/runtime"
import { expectAssignable, expectError, expectNotAssignable, expectType } from "tsd"
import { type AgentName, agents, type ToolId } from "../../generated/agents.js"

expectType<typeof implementer>(reviewer.union(fixer))
expectType<typeof reviewer>(reviewer.intersection(implementer))
expectType<Role<"Write" | "Edit">>(implementer.difference(reviewer))
expectType<readonly never[]>(generator.tools)
expectType<readonly ("Read" | "Glob" | "Grep")[]>([] as readonly ToolsOf<typeof reviewer>[])
expectError(reviewer.tools.push("Read"))

const notes = mcpServer("notes", { search: { tags: ["read"] }, create: {} }).with({
  tags: { write: ["create"] },
})
const tools = registry([claudeCode, notes])
expectType<Role<"notes.search" | "notes.create">>(tools.server("notes"))
expectType<Role<"Read" | "Glob" | "Grep" | "notes.search">>(tools.tagged("read"))
expectType<Role<"Read" | "Glob" | "Grep" | "notes.search">>(tools.readOnly)
expectType<Role<"Write" | "Edit" | "NotebookEdit" | "notes.create">>(tools.tagged("write"))
expectType<readonly ("Read" | "Glob" | "Grep")[]>(reviewer.difference(tools.parse([])).tools)
expectError(tools.role(["Read", "NonexistentTool"]))

const small = registry([notes])
const compiled = compilePolicy(definePolicy({ registry: small, agents: { librarian: { role: small.all } } }))
expectType<readonly ("notes.search" | "notes.create")[]>(compiled.librarian.tools)
expectError(compiled.libarian)

expectType<readonly ("mcp__willow__get_context" | "mcp__willow__search_nodes")[]>(agents.search.allowed)
expectType<readonly ("willow.get_context" | "willow.search_nodes")[]>(agents.search.tools)
expectType<"search">(agents.search.name)
expectAssignable<(typeof agents.search.disallowed)[number]>("mcp__willow__commit" as const)
expectNotAssignable<(typeof agents.search.disallowed)[number]>("mcp__willow__search_nodes" as const)
expectAssignable<AgentName>("issueFixer" as const)
expectNotAssignable<ToolId>("willow.serch_nodes" as const)
expectAssignable<Grant>(agents.generator)

expectType<readonly ToolId[]>(openSession(agents.search).tools)
expectType<readonly ToolId[]>(restoreSession(agents, {}).tools)
expectAssignable<Grant<ToolId>>(openSession(agents.search))
expectType<readonly ToolId[]>(getAvailableTools(resolveToolConfig([], [], agents.search)))
expectError(openSession(agents.search, { level: [] }))
openSession(agents.search, { connections: [{ app: "GitHub", status: "active", token: "" }] })

const agentOf = (role: Role) => ({ role })
definePolicy({
  registry: tools,
  agents: { a: agentOf(reviewer) },
  rules: [{ never: tools.tagged("execute") }],
})
