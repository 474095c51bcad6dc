import { dirname, join, resolve } from "node:path"
import * as Effect from "effect/Effect"
import { adoptedConfig } from "../codegen/adopted-config.js"
import { type Adoption, adopt } from "../codegen/adoption.js"
import { FIRST_CONFIG } from "../codegen/first-config.js"
import { knownServers } from "../codegen/known-servers.js"
import { AgentFile, readAgentFile } from "../project/agent-file.js"
import { AGENTS_FOLDER, agentFilesIn, claudeRoot } from "../project/claude-folder.js"
import { ClaudeNames } from "../project/claude-names.js"
import { readText, writeText } from "../project/files.js"
import { Io } from "../project/io.js"
import { type Finding, ProjectError } from "../project/project-error.js"
import { CONFIG_NAME, DEFAULT_OUT } from "../registry/protected-files.js"
import { lint } from "../review/lint/lint.js"
import { printable, quote } from "../runtime/text.js"
import { count, type Output, stdout } from "./output.js"
import type { GlobalOptions, Outcome } from "./run.js"

export const initCommand: (options: GlobalOptions) => Outcome = Effect.fnUntraced(function* ({
  config,
}: GlobalOptions) {
  const out = yield* stdout
  const { cwd } = yield* Io
  const file = resolve(cwd, config ?? CONFIG_NAME)
  if ((yield* readText(file)) !== undefined) {
    return yield* Effect.fail(new ProjectError([{ file, message: "already exists, and was left as it is" }]))
  }

  const folder = dirname(file)
  const own = yield* agentFilesIn(join(folder, AGENTS_FOLDER))
  const root = own.length > 0 ? folder : cwd
  const paths = own.length > 0 ? own : yield* agentFilesIn(join(root, AGENTS_FOLDER))
  const generated = join(folder, DEFAULT_OUT)
  const agents = (yield* Effect.forEach(paths, readAgentFile)).filter((read) => read instanceof AgentFile)
  const { servers, unread } = yield* knownServers(root, generated)
  const adoption = agents.length > 0 && adopt(agents, new ClaudeNames(servers))
  const above = claudeRoot(folder)
  const missed = paths.length > 0 ? [] : yield* agentFilesIn(join(above, AGENTS_FOLDER))
  const { findings } = yield* lint(paths, { root, out: generated })

  yield* writeText(file, adoption ? adoptedConfig(adoption, folder) : FIRST_CONFIG)
  tell(out, "These could not be read, so no name was checked against them:", unread)
  // What has no effect in a file is not carried over, and what is wider than it looks is carried as it is.
  tell(
    out,
    "These do not do what they say. The config follows what Claude does:",
    findings.filter(({ severity }) => severity === "error"),
  )
  if (adoption)
    tell(
      out,
      "These agents have a role but no agentFile, so generate leaves their files alone:",
      ungoverned(adoption),
    )
  const from = adoption
    ? ` with ${count(adoption.agents.length, "agent")} from ${out.path(join(root, AGENTS_FOLDER))}`
    : ""
  out.say(`Wrote ${out.path(file)}${from}. Edit it, then run toolcrib generate.`)
  if (missed.length > 0)
    out.say(
      `It leaves out ${count(missed.length, "agent file")} above, in ${out.path(join(above, AGENTS_FOLDER))}. ` +
        `To start from those, delete it and run toolcrib init in ${printable(above)}.`,
    )
  return 0 as const
})

function ungoverned({ agents }: Adoption): Finding[] {
  return agents
    .filter(({ obstacles }) => obstacles.length > 0)
    .map(({ agent, obstacles }) => ({
      ...agent.at("name"),
      message: `agent ${quote(agent.name)}: ${obstacles.join("; ")}`,
      hint: "Settle that, then uncomment its agentFile in the config.",
    }))
}

function tell(out: Output, heading: string, findings: readonly Finding[]): void {
  if (findings.length > 0)
    out.say([heading, ...findings.map((finding) => out.finding(finding)), ""].join("\n"))
}
