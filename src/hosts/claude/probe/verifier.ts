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
import type { Verifier } from "../../../review/verify.js"
import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import { ToolcribError } from "../../../runtime/errors.js"
import { mayNeedApproval } from "../../../runtime/needs.js"
import { claudeOptions } from "../options.js"
import { SDK } from "../sdk-version.js"
import { isMcp } from "../team.js"
import { probeWith, type Sdk } from "./probe.js"
import type { ProbeCall, ProbeResult } from "./probe-types.js"
import { serversOf, shellTrial, startCall } from "./trials.js"

/** Claude 2.1.358 offers these only to a session that has `canUseTool`. */
const NEED_APPROVER = ["AskUserQuestion", "EnterPlanMode", "ExitPlanMode"]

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
      const trial = shellTrial(grant)
      return probe(
        () => optionsFor(grant),
        [...children.map(({ name }) => startCall(name)), ...trial.calls],
      ).pipe(
        Effect.map((own) => ({
          ...own,
          shell: trial.shellOf(own),
          subagents: children.map((child, at) => [child, own.calls[at]?.child]),
        })),
      )
    },
  }
})

function optionsFor(grant: CompiledGrant): Options {
  const asks = NEED_APPROVER.some((tool) => grant.can(tool)) || mayNeedApproval(grant, "Agent")
  if (!asks) return claudeOptions(grant)
  const options = claudeOptions(grant, {
    canUseTool: async (_, updatedInput) => ({ behavior: "allow", updatedInput }),
  })
  // Beside an approver the SDK warns about tools approved in advance, which have no bearing on what is shown.
  return { ...options, allowedTools: [] }
}
