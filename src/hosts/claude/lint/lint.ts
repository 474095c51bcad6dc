import { basename, join, sep } from "node:path"
import * as Effect from "effect/Effect"
import { knownServers } from "../../../codegen/known-servers.js"
import { readMcpConfig } from "../../../project/mcp-config.js"
import { type CannotRunError, ProjectError } from "../../../project/project-error.js"
import { DEFAULT_OUT } from "../../../registry/protected-files.js"
import { error, type Linter, type LintReport, warning } from "../../../review/lint.js"
import { groupBy } from "../../../runtime/lists.js"
import { AgentFile, readAgentFile } from "../project/agent-file.js"
import { duplicateNames } from "../project/duplicate-names.js"
import { AGENTS_FOLDER, agentFilesIn, CLAUDE_FOLDER, claudeFilesAt, claudeRoot } from "../project/folder.js"
import { ClaudeNames } from "../project/names.js"
import { lintAgent } from "./agent.js"
import { Report } from "./report.js"
import { lintSettings } from "./settings.js"
import { readSettingsFile } from "./settings-file.js"

/** `.mcp.json`, and the names that people give a file for `--mcp-config`. */
const SERVER_LIST = /^(?!settings)(.*[._-])?mcp([._-](config|servers))?\.json$/

export const linter: Linter = {
  filesAt: (path, { folder }) => claudeFilesAt(path ?? claudeRoot(folder)),
  check: (files, { folder, out }) => lintFiles(files, claudeRoot(folder), out),
}

/** `nearest` is the project of a file that lies in no `.claude`. */
export const lintFiles = Effect.fnUntraced(function* (
  files: readonly string[],
  nearest: string,
  out: string | undefined,
): Effect.fn.Return<LintReport, CannotRunError> {
  const report = new Report()
  const serverLists = new Set(files.filter((file) => SERVER_LIST.test(basename(file))))
  for (const file of serverLists) {
    const found = yield* Effect.catchTag(readMcpConfig(file), "ProjectError", Effect.succeed)
    if (found instanceof ProjectError)
      for (const each of found.findings) report.add(each, error(each.message, each.hint))
  }

  const loaded = new Map<string, AgentFile>()
  const others = files.filter((file) => !serverLists.has(file))
  for (const [root, own] of groupBy(others, (file) => projectOf(file) ?? nearest)) {
    const { servers, unread } = yield* knownServers(root, out ?? join(root, DEFAULT_OUT))
    for (const each of unread.filter(({ file }) => !serverLists.has(file)))
      report.add(each, warning(`${each.message}, so no name was checked against it`, each.hint))
    const names = new ClaudeNames(servers)

    const kinds = groupBy(own, (file) => (/\.md$/i.test(file) ? "agents" : "settings"))
    for (const read of yield* Effect.forEach(kinds.get("agents") ?? [], readAgentFile, { concurrency: 16 })) {
      if (read instanceof AgentFile) {
        loaded.set(read.file, read)
        lintAgent(report, read, names)
      } else report.findings.push(read)
    }
    let agents: ReadonlySet<string> | undefined
    for (const file of kinds.get("settings") ?? []) {
      agents ??= yield* agentNamesIn(root, loaded)
      lintSettings(report, yield* readSettingsFile(file), names, agents)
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
