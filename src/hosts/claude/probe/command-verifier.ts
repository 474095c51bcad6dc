// `verify` for the installed `claude` command. It runs in the project itself, with an empty home.

import { statSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import { compiled, type Project } from "../../../project/config.js"
import { Io } from "../../../project/io.js"
import { CannotRunError } from "../../../project/project-error.js"
import type { Shown, Verifier } from "../../../review/verify.js"
import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import { UnenforceableError } from "../../../runtime/errors.js"
import { without } from "../../../runtime/lists.js"
import { printable } from "../../../runtime/text.js"
import { PROJECT_LOG } from "../../../sinks/project-log.js"
import { output, STAND_IN } from "../../coding/verifier.js"
import { agentsAmong } from "../project/agent-file.js"
import { MEMORY_TOOLS } from "../project/agent-tools.js"
import { AGENTS_FOLDER, agentFilesIn } from "../project/folder.js"
import { typesOf } from "../project/listing.js"
import { placeOf } from "../project/places.js"
import { isMcp } from "../team.js"
import { Conversation } from "./conversation.js"
import type { ProbeCall, ProbeConversation } from "./probe-types.js"
import { startScriptedModel } from "./scripted-model.js"
import { serversOf, shellTrial, startCall } from "./trials.js"
import { Workspace } from "./workspace.js"

/** No agent has it, so only a hook that runs can log its call. */
const NO_TOOL: ProbeCall = { tool: "toolcrib_verify" }

export const commandVerifier = Effect.fnUntraced(function* (
  project: Project,
): Effect.fn.Return<Verifier, CannotRunError> {
  const root = dirname(project.config)
  const { PATH } = (yield* Io).env
  const { catalog, grants } = compiled(project.data)
  const types = yield* typesOf(project)
  const files = yield* agentsAmong(yield* agentFilesIn(join(root, AGENTS_FOLDER)))

  const inWorkspace = <Value>(
    use: (workspace: Workspace) => Promise<Value>,
  ): Effect.Effect<Value, CannotRunError> =>
    Effect.tryPromise({
      try() {
        const workspace = new Workspace()
        workspace.fill()
        return use(workspace).finally(() => workspace.remove())
      },
      catch: (cause) => (cause instanceof CannotRunError ? cause : new CannotRunError(`${cause}`, { cause })),
    })

  const session = (
    args: readonly string[],
    calls: readonly ProbeCall[],
    folder?: string,
  ): Effect.Effect<ProbeConversation, CannotRunError> =>
    inWorkspace(async (workspace) => {
      const [cwd, standIn] = [folder ?? workspace.cwd, join(workspace.root, "stand-in.cjs")]
      writeFileSync(standIn, STAND_IN)
      const servers = Object.entries(serversOf(catalog)).map(([name, tools]) => [
        name,
        { command: process.execPath, args: [standIn, ...tools], alwaysLoad: true },
      ])
      const conversation = new Conversation(calls)
      const model = await startScriptedModel(conversation, cwd)
      const env = { ...workspace.environment(model.url), PATH }
      // The project's settings may name another model's address, or a program that fetches a key.
      const providers = ["BEDROCK", "VERTEX", "FOUNDRY"].map((name) => [`CLAUDE_CODE_USE_${name}`, "0"])
      const settings = { env: { ...Object.fromEntries(providers), ...env }, apiKeyHelper: "" }
      const flags = [
        ...["-p", `Follow the script. ${conversation.marker}`, "--permission-mode", "default", ...args],
        ...["--settings", JSON.stringify(settings), "--strict-mcp-config"],
        ...["--mcp-config", JSON.stringify({ mcpServers: Object.fromEntries(servers) })],
      ]
      const { stderr } = await output({ command: "claude", args: flags }, cwd, env).finally(model.close)
      if (conversation.started) return conversation.report()
      throw new CannotRunError(`Claude Code did not ask the model. ${printable(stderr.slice(-500))}`)
    })

  const { stdout } = yield* inWorkspace(({ cwd, home }) =>
    output({ command: "claude", args: ["--version"] }, cwd, { PATH, HOME: home }),
  )
  const open = yield* Effect.cached(session([], []))
  const logged = (): string => {
    const stats = statSync(join(root, PROJECT_LOG), { throwIfNoEntry: false })
    return `${stats?.ino} ${stats?.size}`
  }

  /** Claude offers some built-ins only under conditions, as Glob and Grep only to an agent without Bash. */
  const compared = (
    grant: CompiledGrant,
    { shown, schemaBytes }: Shown,
    offered: readonly string[],
  ): Shown => {
    const granted = grant.allowed.filter(
      (tool) => isMcp(tool) || shown.includes(tool) || offered.includes(tool),
    )
    const remembers = files
      .find(({ name }) => name === types.get(grant.name))
      ?.wideningKeys.includes("memory")
    return { shown, schemaBytes, granted, refused: remembers ? without(MEMORY_TOOLS, granted) : [] }
  }

  return {
    title: "Claude Code",
    version: /\d+(\.\d+)+/.exec(stdout)?.[0] ?? "of an unknown version",
    agents: Object.keys(grants).filter((name) => placeOf(project, name) !== undefined),
    oneAtATime: true,
    withoutGrant: Effect.map(open, (own) => ({ ...own, builtIns: own.shown.filter((tool) => !isMcp(tool)) })),
    run: Effect.fnUntraced(function* (grant) {
      const isMain = grant.name === project.data.main
      const children = grant.can("Agent") ? Object.values(grant.subagents) : []
      const trial = shellTrial(grant)
      const calls = [
        ...children.map(({ name }) => startCall(types.get(name) as string)),
        NO_TOOL,
        ...trial.calls,
      ]
      const before = logged()
      const own = yield* session(isMain ? [] : ["--agent", types.get(grant.name) as string], calls, root)
      if (logged() === before)
        return yield* Effect.fail(
          new UnenforceableError(
            "claude",
            grant.name,
            "hosts",
            "the project's hook did not run. Run npm install, then toolcrib check.",
          ),
        )
      const { shown: offered } = yield* open
      return {
        ...compared(grant, own, offered),
        shell: trial.shellOf(own),
        subagents: children.map((child, at) => {
          const started = own.calls[at]?.child
          // Claude gives a subagent fewer built-ins than a main thread.
          return [child, started && compared(child, started, [])] as const
        }),
      }
    }),
  }
})
