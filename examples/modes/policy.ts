import { definePolicy, mcpServer, oneOf, registry, toolset } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"

const local = toolset({ read_draft: {}, write_draft: { args: ["name"] } })
const memory = mcpServer("memory", ["read_graph", "create_entities", "delete_entities"])
const tools = registry([local, memory])

const looking = tools.role(["read_draft", "memory.read_graph"])

export const modes = compilePolicy(
  definePolicy({
    registry: tools,
    agents: {
      plan: { role: looking },
      act: {
        role: looking.union(tools.role(["write_draft", "memory.create_entities"])),
        limits: { write_draft: { name: oneOf(["release-notes"]) } },
      },
    },
  }),
)
