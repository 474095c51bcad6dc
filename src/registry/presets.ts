import { claudeCode } from "./claude-code.js"
import { registry } from "./registry.js"
import { mcpServer } from "./source.js"

/** A knowledge graph with its own version control. */
export const willow = mcpServer(
  "willow",
  {
    search_nodes: { tags: ["graph", "read"] },
    get_context: { tags: ["graph", "read"] },
    create_node: { tags: ["graph", "write"] },
    update_node: { tags: ["graph", "write"] },
    delete_node: { tags: ["graph", "write"] },
    add_link: { tags: ["graph", "write"] },
    // Without read or write, so that a role made from either tag brings no VCS tool along.
    commit: { tags: ["vcs"] },
    graph_log: { tags: ["vcs"] },
    show_commit: { tags: ["vcs"] },
  },
  { local: false },
)

/** What a chat agent uses in place of the graph. */
export const coordinator = mcpServer("coordinator", { search_memories: { does: {} }, view_image: {} })

const builtIns = registry([claudeCode])

/** Reads and searches files. */
export const reviewer = builtIns.role(["Read", "Glob", "Grep"])
/** Reads, writes and edits files. */
export const fixer = builtIns.role(["Read", "Write", "Edit"])
/** Reads, searches and changes files. It has no shell. */
export const implementer = reviewer.union(fixer)
/** The same as `implementer`. */
export const issueFixer = implementer
/** No tools, for an agent that only writes text. */
export const generator = builtIns.role([])
