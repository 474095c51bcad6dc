import { definePolicy, mcpServer, oneOf, paths, registry, toolset } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"

const local = toolset({
  read: {},
  write: { args: ["path"] },
  search: {},
  web_search: { args: ["query"] },
  web_fetch: {},
  code_interpreter: {},
  googleSearch: {},
  urlContext: {},
  bash: { args: ["command"] },
  shell: { args: ["commands"] },
  apply_patch: { args: ["path"] },
  browser_toolset: {},
  computer: {},
  tool_search: {},
  tool_search_tool_regex: {},
  programmatic_tool_calling: {},
  code_execution: {},
  Agent: {},
})
const notes = mcpServer("notes", { search: {}, create: { args: ["title"] }, "get-one": {} })
const tools = registry([local, notes])
const lead = tools.role(["read", "write"])

export const agents = compilePolicy(
  definePolicy({
    registry: tools,
    agents: {
      all: { role: tools.all },
      none: { role: tools.role([]) },
      reader: { role: tools.role(["read", "notes.search", "web_search", "googleSearch"]) },
      careful: {
        role: tools.all,
        confirm: tools.role(["write", "notes.create", "web_search", "bash", "shell"]),
      },
      limited: {
        role: tools.all,
        limits: {
          write: { path: oneOf(["notes.md"]) },
          "notes.create": { title: oneOf(["todo"]) },
          web_search: { query: oneOf(["weather"]) },
          shell: { commands: oneOf(["ls"]) },
          apply_patch: { path: oneOf(["notes.md"]) },
        },
      },
      confined: { role: lead, limits: { write: { path: paths(["docs/**"]) } } },
      worker: { role: lead },
      lead: { role: lead, subagents: ["worker"], reaches: ["reader"] },
    },
  }),
)

export const only = (...allowedTools) => agents.all.narrow({ allowedTools })

/** The agent of a policy that has no other. `fields` gets the registry. */
export function soleAgent(source, fields = (_) => ({})) {
  const own = registry([source])
  return compilePolicy(definePolicy({ registry: own, agents: { sole: { role: own.all, ...fields(own) } } }))
    .sole
}
