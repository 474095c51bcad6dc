import { dirname, resolve } from "node:path"
import * as Effect from "effect/Effect"
import type { OutputError } from "../../codegen/outputs.js"
import { below } from "../../limits/fs/real-path.js"
import { ProjectError } from "../../project/project-error.js"
import { UnenforceableError } from "../../runtime/errors.js"
import { enforcing } from "../coding/unenforceable.js"
import type { Launch, Launching } from "../host.js"
import { bareDefinition } from "./agents.js"
import { HELD_VARIABLE, type Notes } from "./command/notes.js"
import { launchSettings, searchRules, sessionEnvironment } from "./command/session-settings.js"
import { AgentFile, readAgentFile } from "./project/agent-file.js"
import { AGENTS_FOLDER } from "./project/folder.js"
import { listFor, typesOf } from "./project/listing.js"
import { staleAgentFiles } from "./project/stale-files.js"
import { isMcp, Team } from "./team.js"

const OWN_FLAGS = /^--(agents?|tools|settings|bare|safe-mode)(=|$)/

/** `toolcrib run claude`. The person's settings, CLAUDE.md and servers load as they do for the plain command. */
export const launch = Effect.fnUntraced(function* ({
  project,
  grant,
  args,
  privateHook,
}: Launching): Effect.fn.Return<Launch, OutputError | UnenforceableError> {
  const observes = project.data.mode === "observe"
  const team = yield* enforcing(
    project,
    () => new Team(grant, "claude", {}, observes ? "observe" : "command"),
  )
  const flag = args.find((arg) => OWN_FLAGS.test(arg))
  if (flag)
    return yield* Effect.fail(
      new UnenforceableError(
        "claude",
        grant.name,
        flag,
        "it would replace what holds the agent. Leave it out.",
      ),
    )
  const stale = (yield* staleAgentFiles(project)).map((finding) => ({
    ...finding,
    hint: "Run toolcrib generate.",
  }))
  if (stale.length > 0) return yield* Effect.fail(new ProjectError(stale))

  const root = dirname(project.config)
  const types = yield* typesOf(project)
  const agents: [string, object][] = []
  for (const member of team.members) {
    const { agentFile } = project.policy.agents[member.name] ?? {}
    const file = agentFile && resolve(root, agentFile)
    // Claude loads this one by itself, with all its keys.
    if (file && below(resolve(root, AGENTS_FOLDER), file)) continue
    const read = file ? yield* readAgentFile(file) : undefined
    const own = read instanceof AgentFile && {
      description: read.values.description,
      model: read.values.model,
      prompt: read.text.slice(read.frontMatter.end + 3).trim(),
    }
    // An empty prompt keeps Claude Code's own.
    const definition = { ...bareDefinition(member.name), ...(member === grant && { prompt: "" }), ...own }
    agents.push([
      types.get(member.name) as string,
      { ...definition, ...(!observes && { tools: listFor(member, types, member === grant) }) },
    ])
  }

  const { deny, filtered } = searchRules(observes ? [] : team.members)
  const notes: Notes = {
    agents: Object.fromEntries([...types].map(([name, type]) => [type, name])),
    filtered,
  }
  const settings = {
    ...launchSettings(Object.values(grant.agent.policy.grants), privateHook(notes)),
    env: { ...sessionEnvironment(team.members, deny), [HELD_VARIABLE]: "1" },
    permissions: { deny },
  }
  // Beside Bash, Claude offers Glob and Grep only if this flag names them. It is also a ceiling for every child.
  const builtIns = observes ? [] : [`--tools=${team.tools.filter((tool) => !isMcp(tool)).join(",")}`]
  return {
    command: "claude",
    args: [
      ...(agents.length > 0 ? ["--agents", JSON.stringify(Object.fromEntries(agents))] : []),
      ...["--agent", types.get(grant.name) as string, ...builtIns],
      // A resumed session would be sent the tools of its first run again.
      "--system-prompt-snapshot=off",
      ...["--settings", JSON.stringify(settings), ...args],
    ],
  }
})
