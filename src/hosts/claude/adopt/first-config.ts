import { existsSync } from "node:fs"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import { knownServers } from "../../../codegen/known-servers.js"
import { Io } from "../../../project/io.js"
import type { CannotRunError } from "../../../project/project-error.js"
import { DEFAULT_OUT } from "../../../registry/protected-files.js"
import { without } from "../../../runtime/lists.js"
import type { FirstConfig } from "../../host.js"
import { Layers } from "../lint/layers.js"
import { lintFiles } from "../lint/lint.js"
import { agentsAmong } from "../project/agent-file.js"
import { AGENTS_FOLDER, agentFilesIn, CLAUDE_FOLDER, claudeRoot } from "../project/folder.js"
import { ClaudeNames } from "../project/names.js"
import { adoptedConfig } from "./adopted-config.js"
import { adopt } from "./adoption.js"
import { findingsOf, notesOf } from "./told.js"

/** What `toolcrib init` writes in a project that has no agents yet. */
const STARTER = `import { claudeCode, definePolicy, registry } from "toolcrib"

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

/** The starter's agents, for a project that has only settings to carry over. */
const EXAMPLES = [
  { name: "reviewer", tools: ["Glob", "Grep", "Read"] },
  { name: "implementer", tools: ["Edit", "Glob", "Grep", "Read", "Write"] },
]

/** A config for `folder`, from the agent files there or else in the working directory. */
export const firstConfig = Effect.fnUntraced(function* (
  folder: string,
): Effect.fn.Return<FirstConfig, CannotRunError> {
  const own = yield* agentFilesIn(join(folder, AGENTS_FOLDER))
  const root = own.length > 0 ? folder : (yield* Io).cwd
  const paths = own.length > 0 ? own : yield* agentFilesIn(join(root, AGENTS_FOLDER))
  const out = join(folder, DEFAULT_OUT)
  const { servers, unread } = yield* knownServers(root, out)
  // The local file is one person's, and the config is the team's.
  const shared = join(root, CLAUDE_FOLDER, "settings.json")
  const settings = existsSync(shared) ? yield* new Layers().read(shared) : undefined
  const adoption = adopt(yield* agentsAmong(paths), new ClaudeNames(servers), {
    settings,
    canHook: root === folder,
  })
  const linted = yield* lintFiles(paths, root, out)
  const findings = {
    "These could not be read, so no name was checked against them:": unread,
    ...findingsOf(adoption, linted.findings, settings),
  }

  const { agents, rules } = adoption
  if (agents.length > 0) {
    const members = agents.map((each) => ({
      ...each,
      name: each.agent.name,
    }))
    const governed = agents.filter(({ obstacles }) => obstacles.length === 0).length
    return {
      text: adoptedConfig(adoption, members, folder),
      adopted: { agents: governed, of: agents.length, folder: join(root, AGENTS_FOLDER) },
      findings,
      notes: notesOf(adoption),
    }
  }

  const top = claudeRoot(folder)
  const missed = paths.length > 0 ? [] : yield* agentFilesIn(join(top, AGENTS_FOLDER))
  const examples = EXAMPLES.map(({ name, tools }) => ({ name, tools: without(tools, rules.denied) }))
  return {
    text: rules.carried.length > 0 ? adoptedConfig(adoption, examples, folder) : STARTER,
    findings,
    above: { files: missed.length, folder: join(top, AGENTS_FOLDER), root: top },
  }
})
