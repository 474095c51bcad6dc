import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import type { OutputError } from "../../codegen/outputs.js"
import { writeText } from "../../project/files.js"
import { UnenforceableError } from "../../runtime/errors.js"
import { sorted, without } from "../../runtime/lists.js"
import { HELD_VARIABLE } from "../claude/command/notes.js"
import { enforcing } from "../coding/unenforceable.js"
import type { Launch, Launching } from "../host.js"
import { agentFiles, definitionsOf, toolsOf, typesOf } from "./agents.js"
import type { Notes } from "./hook.js"
import { hookFile, IN_COMMAND_VARIABLE } from "./hook-file.js"
import { refuseLifts } from "./lifts.js"
import { searchesFreely, UNGOVERNED, WEB_SEARCH } from "./tools.js"
import { undoing } from "./web-search.js"

const PLUGIN = "toolcrib"
/** These replace the list or the hook, are undone by the list, or run the session where other settings could switch the hook off. */
const LIFTING =
  /^(--(available-tools|excluded-tools|agent|plugin-dir|worktree|acp|server|headless|connect|cloud|environment-host|ahp[\w-]*)(?==|$)|-[a-z]*?[Cw])/

/** `toolcrib run copilot`. A plugin brings the hook, as it needs no trust in the folder and runs after the other hooks. */
export const launch = Effect.fnUntraced(function* ({
  project,
  grant,
  args,
  privateHook,
}: Launching): Effect.fn.Return<Launch, OutputError | UnenforceableError> {
  const enforces = project.data.mode !== "observe"
  // A first word is one of its other commands.
  const flag = args[0]?.match(/^[^-].*/s)?.[0] ?? args.map((arg) => LIFTING.exec(arg)?.[0]).find(Boolean)
  if (flag)
    return yield* Effect.fail(
      new UnenforceableError(
        "copilot",
        grant.name,
        flag,
        flag === "--excluded-tools"
          ? "the agent's list would undo it. Leave it out, and use --deny-tool."
          : "it could get round what holds the agent. Leave it out.",
      ),
    )
  if (enforces) yield* refuseLifts(dirname(project.config))

  const team = new Set([grant])
  for (const member of team)
    if (member.can("Agent")) for (const child of Object.values(member.subagents)) team.add(child)
  const definitions = yield* definitionsOf(project)
  const hasOwnPrompt = project.policy.agents[grant.name]?.agentFile !== undefined
  // Without one, the session keeps Copilot's.
  const prompting = (name: string): object => (name === grant.name && !hasOwnPrompt ? { prompt: "" } : {})
  const inPlugin = new Map([...definitions].map(([id, each]) => [id, { ...each, id, ...prompting(id) }]))
  // After /clear, the session has the flag's whole list. So a subagent's search must not be on it unless this agent has one.
  const searches = searchesFreely(grant)
  const { agents, available } = yield* enforcing(project, () => ({
    // The flag's list is also a ceiling for every subagent, so in a team each has its own list in a file.
    agents: agentFiles(team.size > 1 || hasOwnPrompt ? [...team] : [], inPlugin, grant.name),
    available: [...(enforces ? team : [])]
      .map(toolsOf)
      .flatMap(({ builtIns, served }) => [
        ...[...without(builtIns, searches ? [] : [WEB_SEARCH]), UNGOVERNED].map(
          (name) => `${name === WEB_SEARCH ? "mcp" : "builtin"}:${name}`,
        ),
        ...served.map((name) => `mcp:${name}`),
      ]),
  }))

  const notes: Notes = { agents: typesOf(definitions, `${PLUGIN}:`), leavesReceipts: false, searches }
  const script = privateHook(notes)
  const folder = dirname(script)
  yield* writeText(join(folder, "plugin.json"), JSON.stringify({ name: PLUGIN, hooks: "hooks.json" }))
  yield* writeText(join(folder, "hooks.json"), hookFile(Object.values(grant.agent.policy.grants), script))
  for (const [name, text] of agents) yield* writeText(join(folder, "agents", name), text)
  return {
    command: "copilot",
    args: [
      ...(enforces ? [`--available-tools=${sorted(available).join(",")}`] : []),
      // The list does not keep the provider's search from a subagent.
      ...(enforces && !searches ? [`--excluded-tools=${WEB_SEARCH}`] : []),
      ...(yield* undoing(project, args)),
      ...(agents.size > 0 ? ["--agent", `${PLUGIN}:${grant.name}`] : []),
      ...["--plugin-dir", folder, ...args],
    ],
    // The project's hooks, Copilot's and Claude's, then leave each call to the plugin.
    env: { [HELD_VARIABLE]: "copilot", [IN_COMMAND_VARIABLE]: undefined },
  }
})
