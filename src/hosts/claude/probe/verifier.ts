import { realpathSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname } from "node:path"
import { pathToFileURL } from "node:url"
import type { Options } from "@anthropic-ai/claude-agent-sdk"
import * as Effect from "effect/Effect"
import { compiled, type Project } from "../../../project/config.js"
import { attempt } from "../../../project/files.js"
import { Io } from "../../../project/io.js"
import { CannotRunError } from "../../../project/project-error.js"
import type { Shell, Verifier } from "../../../review/verify.js"
import type { Catalog } from "../../../runtime/catalog.js"
import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import { ToolcribError } from "../../../runtime/errors.js"
import { groupBy } from "../../../runtime/lists.js"
import { claudeOptions } from "../options.js"
import { SDK } from "../sdk-version.js"
import { isMcp } from "../team.js"
import { probeWith, type Sdk } from "./probe.js"
import type { ProbeCall, ProbeResult } from "./probe-types.js"

/** Claude 2.1.358 offers these only to a session that has `canUseTool`. */
const NEED_APPROVER = ["AskUserQuestion", "EnterPlanMode", "ExitPlanMode"]
/** Claude sets this variable for every command, and a policy has no reason to pass it on. */
const TRIAL = { tool: "Bash", input: { command: "printenv CLAUDE_CODE_SESSION_ID || echo sandboxed" } }

/** Runs the Claude Agent SDK that a module beside the config would import, or else one in the working directory. */
export const verifier = Effect.fnUntraced(function* ({
  config,
  data,
}: Project): Effect.fn.Return<Verifier, CannotRunError> {
  const paths = [dirname(realpathSync(config)), (yield* Io).cwd]
  // A toolcrib that is linked, global or hoisted would itself import another copy of the SDK, or none.
  const entry = yield* Effect.try({
    try: () => createRequire(config).resolve(SDK, { paths }),
    catch: (cause) =>
      new CannotRunError(`verify needs ${SDK}, which this project lacks. Run npm install ${SDK}.`, { cause }),
  })
  const [sdk, { version }] = yield* attempt<[Sdk, { version: string }]>(`load ${entry}`, async () => [
    await import(pathToFileURL(entry).href),
    createRequire(entry)("./package.json"),
  ])

  const servers = serversOf(compiled(data).catalog)
  const probe = (
    options: () => Options,
    calls: readonly ProbeCall[],
  ): Effect.Effect<ProbeResult, ToolcribError> =>
    Effect.tryPromise({
      try: async () => probeWith(sdk, options(), { servers, calls }),
      catch: (cause) =>
        cause instanceof ToolcribError ? cause : new CannotRunError(String(cause), { cause }),
    })
  return {
    title: "Claude Agent SDK",
    version,
    withoutGrant: probe(() => ({ settingSources: [], strictMcpConfig: true }), []).pipe(
      Effect.map((open) => ({
        ...open,
        // It does not offer every built-in to everyone.
        builtIns: [...(sdk.BUILTIN_TOOL_NAMES ?? []), ...open.shown.filter((tool) => !isMcp(tool))],
      })),
    ),
    run(grant) {
      const children = grant.can("Agent") ? Object.values(grant.subagents) : []
      const sandboxed = grant.restrictionsOn("Bash").some(({ confine }) => confine)
      const tries = sandboxed && grant.decide(TRIAL.tool, TRIAL.input).verdict === "allow"
      const shellOf = ({ calls }: ProbeResult): Shell => {
        if (!tries) return sandboxed ? "untried" : "unconfined"
        return calls.at(-1)?.result.trim() === "sandboxed" ? "sandboxed" : "failed"
      }
      return probe(() => optionsFor(grant), [...children.map(startCall), ...(tries ? [TRIAL] : [])]).pipe(
        Effect.map((own) => ({
          ...own,
          shell: grant.can("Bash") ? shellOf(own) : undefined,
          subagents: children.map((child, at) => [child, own.calls[at]?.child]),
        })),
      )
    },
  }
})

function optionsFor(grant: CompiledGrant): Options {
  const asks =
    NEED_APPROVER.some((tool) => grant.can(tool)) ||
    grant.restrictionsOn("Agent").some(({ code }) => code === "needs-approval")
  if (!asks) return claudeOptions(grant)
  const options = claudeOptions(grant, {
    canUseTool: async (_, updatedInput) => ({ behavior: "allow", updatedInput }),
  })
  // Beside an approver the SDK warns about tools approved in advance, which have no bearing on what is shown.
  return { ...options, allowedTools: [] }
}

function serversOf({ tools }: Catalog): Record<string, string[]> {
  const byServer = [...groupBy(tools, (tool) => tool.source.server)]
  return Object.fromEntries(
    byServer.flatMap(([server, own]) =>
      server === undefined ? [] : [[server, own.map(({ id }) => id.slice(server.length + 1))]],
    ),
  )
}

function startCall({ name }: CompiledGrant): ProbeCall {
  const input = { description: "Verify", subagent_type: name, run_in_background: false }
  return { tool: "Agent", input, child: [] }
}
