import { claudeCode, definePolicy, registry } from "toolcrib"
import { coordinator, fixer, generator, implementer, issueFixer, reviewer, willow } from "toolcrib/presets"

const tools = registry([claudeCode, willow, coordinator])

export default definePolicy({
  registry: tools,
  agents: {
    // search_memories runs the search agent.
    chat: { role: tools.server("coordinator"), reaches: ["search"] },
    search: { role: tools.role(["willow.search_nodes", "willow.get_context"]) },
    indexer: {
      role: tools.role([
        "willow.search_nodes",
        "willow.create_node",
        "willow.update_node",
        "willow.delete_node",
        "willow.add_link",
      ]),
    },
    maintenance: {
      // Spelt out, so that a tool which gets the graph tag tomorrow is granted by a person.
      role: tools.role([
        "willow.search_nodes",
        "willow.get_context",
        "willow.create_node",
        "willow.update_node",
        "willow.delete_node",
        "willow.add_link",
      ]),
    },

    reviewer: { role: reviewer },
    implementer: { role: implementer },
    issueFixer: { role: issueFixer },
    fixer: { role: fixer },
    generator: { role: generator },
  },
  rules: [
    { never: tools.tagged("vcs"), because: "orchestrators commit, agents do not" },
    {
      never: tools.server("willow"),
      for: ["chat"],
      direct: true,
      because: "chat gets to the graph through search",
    },
    { never: tools.tagged("execute"), because: "a shell gets around every other restriction" },
  ],
})
