import { claudeCode, definePolicy, mcpServer, registry } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"

export const github = mcpServer(
  "github",
  { listRepos: { tags: ["read"] }, createIssue: {}, deleteRepo: {} },
  { app: "GitHub" },
)
const tools = registry([claudeCode, github])

export const agents = compilePolicy(
  definePolicy({
    registry: tools,
    agents: {
      assistant: {
        role: tools.role(["Read", "Grep", "Write", "github.listRepos"]),
        mayEnable: tools.server("github"),
      },
    },
  }),
)

/** What each tier's sessions are opened with. An omitted list is no restriction. */
export const TIERS = { free: { allowedTools: tools.tagged("read").tools }, paid: {} }
