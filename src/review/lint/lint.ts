import { basename, extname, join, sep } from "node:path"
import * as Effect from "effect/Effect"
import { knownServers } from "../../codegen/known-servers.js"
import { AgentFile, readAgentFile } from "../../project/agent-file.js"
import { AGENTS_FOLDER, agentFilesIn, CLAUDE_FOLDER } from "../../project/claude-folder.js"
import { ClaudeNames } from "../../project/claude-names.js"
import { readMcpConfig } from "../../project/mcp-config.js"
import { namesakesAmong } from "../../project/namesakes.js"
import { CannotRunError, ProjectError } from "../../project/project-error.js"
import { readSettingsFile } from "../../project/settings-file.js"
import { DEFAULT_OUT } from "../../registry/protected-files.js"
import { sorted } from "../../runtime/lists.js"
import { lintAgent } from "./agent.js"
import { error, type LintFinding, Report, warning } from "./report.js"
import { lintSettings } from "./settings.js"

export interface LintOptions {
  /** The project of a file that lies in no `.claude`. */
  readonly root: string
  /** The folder for generated files. `generated` in each file's project, if omitted. */
  readonly out?: string | undefined
}

export interface LintResult {
  readonly files: readonly string[]
  /** In the order of their files and lines. */
  readonly findings: readonly LintFinding[]
  /** Markdown files that make no attempt at being an agent. */
  readonly skipped: readonly string[]
  readonly unknownServers: readonly string[]
  readonly unsyncedServers: readonly string[]
}

/** `.mcp.json`, and the names that people give a file for `--mcp-config`. */
const SERVER_LIST = /^(?!settings)(.*[._-])?mcp([._-](config|servers))?\.json$/

/** Checks Claude Code settings and agent files. It reads files and does nothing else. */
export const lint: (
  files: readonly string[],
  options: LintOptions,
) => Effect.Effect<LintResult, CannotRunError> = Effect.fnUntraced(function* (
  files: readonly string[],
  options: LintOptions,
) {
  const report = new Report()
  const projects = new Map<string, ClaudeNames>()
  const skipped: string[] = []
  const agentsByProject = new Map<string, ReadonlySet<string>>()

  const serverLists = new Set(files.filter((file) => SERVER_LIST.test(basename(file))))
  for (const file of serverLists) {
    const found = yield* Effect.catchTag(readMcpConfig(file), "ProjectError", Effect.succeed)
    if (found instanceof ProjectError)
      for (const each of found.findings) report.add(each, error(each.message, each.hint))
  }

  const others = files.filter((file) => !serverLists.has(file))
  const reads = yield* Effect.forEach(others, read, { concurrency: 16 })
  const loaded = new Map(reads.filter((each) => each instanceof AgentFile).map((each) => [each.file, each]))
  for (const [at, file] of others.entries()) {
    const root = projectOf(file) ?? options.root
    let names = projects.get(root)
    if (!names) {
      const { servers, unread } = yield* knownServers(root, options.out ?? join(root, DEFAULT_OUT))
      for (const each of unread.filter(({ file }) => !serverLists.has(file)))
        report.add(each, warning(`${each.message}, so no name was checked against it`, each.hint))
      names = new ClaudeNames(servers)
      projects.set(root, names)
    }

    const found = reads[at] as (typeof reads)[number]
    if (found instanceof AgentFile) lintAgent(report, found, names)
    else if (!("prose" in found)) {
      const agents = agentsByProject.get(root) ?? (yield* agentNamesIn(root, loaded))
      agentsByProject.set(root, agents)
      lintSettings(report, found, names, agents)
    } else if (found.prose) skipped.push(file)
    else report.add({ file, line: found.line, column: found.column }, error(found.message, found.hint))
  }

  for (const finding of namesakesAmong([...loaded.values()]).values())
    report.add(finding, error(finding.message, finding.hint))

  return {
    files,
    findings: report.findings.sort(byPlace),
    skipped,
    unknownServers: sorted(report.unknownServers),
    unsyncedServers: sorted(report.unsyncedServers),
  }
})

const read = Effect.fnUntraced(function* (file: string) {
  const kind = extname(file).toLowerCase()
  if (kind === ".md") return yield* readAgentFile(file)
  if (kind === ".json") return yield* readSettingsFile(file)
  return yield* Effect.fail(new CannotRunError(`${file} is neither settings (.json) nor an agent file (.md)`))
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

function byPlace(a: LintFinding, b: LintFinding): number {
  if (a.file !== b.file) return a.file < b.file ? -1 : 1
  return (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0)
}
