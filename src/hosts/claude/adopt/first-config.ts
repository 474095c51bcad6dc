import { join } from "node:path"
import * as Effect from "effect/Effect"
import { knownServers } from "../../../codegen/known-servers.js"
import { Io } from "../../../project/io.js"
import type { CannotRunError } from "../../../project/project-error.js"
import { DEFAULT_OUT } from "../../../registry/protected-files.js"
import { byPlace } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import type { FirstConfig } from "../../host.js"
import { lintFiles } from "../lint/lint.js"
import { agentsAmong } from "../project/agent-file.js"
import { AGENTS_FOLDER, agentFilesIn, claudeRoot } from "../project/folder.js"
import { ClaudeNames } from "../project/names.js"
import { adoptedConfig } from "./adopted-config.js"
import { adopt } from "./adoption.js"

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

/** A config for `folder`, from the agent files there or else in the working directory. */
export const firstConfig = Effect.fnUntraced(function* (
  folder: string,
): Effect.fn.Return<FirstConfig, CannotRunError> {
  const own = yield* agentFilesIn(join(folder, AGENTS_FOLDER))
  const root = own.length > 0 ? folder : (yield* Io).cwd
  const paths = own.length > 0 ? own : yield* agentFilesIn(join(root, AGENTS_FOLDER))
  const out = join(folder, DEFAULT_OUT)
  const { servers, unread } = yield* knownServers(root, out)
  const adoption = adopt(yield* agentsAmong(paths), new ClaudeNames(servers))
  const linted = yield* lintFiles(paths, root, out)
  const findings = {
    "These could not be read, so no name was checked against them:": unread,
    // What has no effect in a file is not carried over, and what is wider than it looks is carried as it is.
    "These do not do what they say. The config follows what Claude does:": linted.findings
      .filter(({ severity }) => severity === "error")
      .sort(byPlace),
    "These agents have a role but no agentFile, so generate leaves their files alone:": adoption.agents
      .filter(({ obstacles }) => obstacles.length > 0)
      .map(({ agent, obstacles }) => ({
        ...agent.at("name"),
        message: `agent ${quote(agent.name)}: ${obstacles.join("; ")}`,
        hint: "Settle that, then uncomment its agentFile in the config.",
      })),
  }
  const adopted = { agents: adoption.agents.length, folder: join(root, AGENTS_FOLDER) }
  if (adopted.agents > 0) return { text: adoptedConfig(adoption, folder), adopted, findings }

  const top = claudeRoot(folder)
  const missed = paths.length > 0 ? [] : yield* agentFilesIn(join(top, AGENTS_FOLDER))
  return {
    text: STARTER,
    findings,
    above: { files: missed.length, folder: join(top, AGENTS_FOLDER), root: top },
  }
})
