/** What `toolcrib init` writes in a project that has no agents yet. */
export const FIRST_CONFIG = `import { claudeCode, definePolicy, registry } from "toolcrib"

// Add your own tools with mcpServer("name", [...]) or toolset([...]).
const tools = registry([claudeCode])

const reviewer = tools.role(["Read", "Glob", "Grep"])
const fixer = tools.role(["Read", "Write", "Edit"])

export default definePolicy({
  registry: tools,
  agents: {
    reviewer: { role: reviewer },
    implementer: { role: reviewer.union(fixer) },
  },
  rules: [{ never: tools.tagged("execute"), because: "a shell gets around every other restriction" }],
})
`
