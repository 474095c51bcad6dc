import { basename, join, sep } from "node:path"
import * as Effect from "effect/Effect"
import { knownServers } from "../../../codegen/known-servers.js"
import { requireText } from "../../../project/files.js"
import { readMcpConfig } from "../../../project/mcp-config.js"
import { type CannotRunError, ProjectError } from "../../../project/project-error.js"
import { DEFAULT_OUT } from "../../../registry/protected-files.js"
import { error, type Linter, type LintReport, warning } from "../../../review/lint.js"
import { groupBy } from "../../../runtime/lists.js"
import { AgentFile, readAgentFile } from "../project/agent-file.js"
import { duplicateNames } from "../project/duplicate-names.js"
import {
  AGENTS_FOLDER,
  agentFilesIn,
  CLAUDE_FOLDER,
  claudeFilesAt,
  claudeRoot,
  kindOf,
} from "../project/folder.js"
import { ClaudeNames } from "../project/names.js"
import { lintAgent } from "./agent.js"
import { heldAgents } from "./held-agents.js"
import { Layers } from "./layers.js"
import { Report } from "./report.js"
import { lintSettings } from "./settings.js"
import { lintSkill } from "./skill.js"

/** `.mcp.json`, and the names that people give a file for `--mcp-config`. */
const SERVER_LIST = /^(?!settings)(.*[._-])?mcp([._-](config|servers))?\.json$/

const LARGEST_SKILL = 1024 * 1024

export const linter: Linter = {
  filesAt: (path, { folder }) => claudeFilesAt(path ?? claudeRoot(folder)),
  check: (files, { folder, out, home }) => lintFiles(files, claudeRoot(folder), out, home),
}

/** `nearest` is the project of a file that lies in no `.claude`. */
export const lintFiles = Effect.fnUntraced(function* (
  files: readonly string[],
  nearest: string,
  out: string | undefined,
  home?: string,
): Effect.fn.Return<LintReport, CannotRunError> {
  const report = new Report()
  const serverLists = new Set(files.filter((file) => SERVER_LIST.test(basename(file))))
  for (const file of serverLists) {
    const found = yield* Effect.catchTag(readMcpConfig(file), "ProjectError", Effect.succeed)
    if (found instanceof ProjectError)
      for (const each of found.findings) report.add(each, error(each.message, each.hint))
  }

  // Read only when asked for, so that a project gets the same findings on every machine.
  const layers = new Layers(files.find((file) => home && file === join(home, CLAUDE_FOLDER, "settings.json")))
  const loaded = new Map<string, AgentFile>()
  const others = files.filter((file) => !serverLists.has(file))
  for (const [root, own] of groupBy(others, (file) => projectOf(file) ?? nearest)) {
    const { servers, unread } = yield* knownServers(root, out ?? join(root, DEFAULT_OUT))
    for (const each of unread.filter(({ file }) => !serverLists.has(file)))
      report.add(each, warning(`${each.message}, so no name was checked against it`, each.hint))
    const names = new ClaudeNames(servers)

    const kinds = groupBy(own, kindOf)
    const shared = yield* layers.inFolder(join(root, CLAUDE_FOLDER))
    const main: unknown = shared.findLast((layer) => layer.at("agent"))?.at("agent")?.value
    const held = yield* heldAgents(root, shared)
    for (const read of yield* Effect.forEach(kinds.get("agents") ?? [], readAgentFile, { concurrency: 16 })) {
      if (read instanceof AgentFile) {
        loaded.set(read.file, read)
        lintAgent(report, read, names, { isMain: read.name === main, isHeld: held.includes(read.name) })
      } else report.findings.push(read)
    }
    const skills = [...(kinds.get("skills") ?? []), ...(kinds.get("commands") ?? [])]
    const texts = yield* Effect.forEach(skills, (file) => requireText(file, LARGEST_SKILL), {
      concurrency: 16,
    })
    for (const [at, file] of skills.entries()) lintSkill(report, file, texts[at] as string, names, root)

    let agents: ReadonlySet<string> | undefined
    for (const file of kinds.get("settings") ?? []) {
      agents ??= yield* agentNamesIn(root, loaded)
      lintSettings(report, yield* layers.read(file), {
        root,
        names,
        agents,
        others: yield* layers.beside(file),
      })
    }
  }

  for (const finding of duplicateNames([...loaded.values()]).values())
    report.add(finding, error(finding.message, finding.hint))
  return report
})

/** Of all the project's agents, asked for or not. One that cannot be read is no fault of the settings. */
const agentNamesIn = Effect.fnUntraced(function* (root: string, loaded: ReadonlyMap<string, AgentFile>) {
  const names = new Set<string>()
  for (const file of yield* Effect.orElseSucceed(agentFilesIn(join(root, AGENTS_FOLDER)), () => [])) {
    const agent = loaded.get(file) ?? (yield* Effect.orElseSucceed(readAgentFile(file), () => undefined))
    if (agent instanceof AgentFile) names.add(agent.name)
  }
  return names
})

function projectOf(file: string): string | undefined {
  const at = file.lastIndexOf(sep + CLAUDE_FOLDER + sep)
  return at < 0 ? undefined : file.slice(0, at + 1)
}
