import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import type { OutputError } from "../../codegen/outputs.js"
import { writeText } from "../../project/files.js"
import { Io } from "../../project/io.js"
import { CannotRunError } from "../../project/project-error.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { UnenforceableError } from "../../runtime/errors.js"
import { mayNeedApproval } from "../../runtime/needs.js"
import { quote } from "../../runtime/text.js"
import { AGENT_VARIABLE } from "../coding/hook-data.js"
import { enforcing, unenforceable } from "../coding/unenforceable.js"
import type { Launch, Launching } from "../host.js"
import { HOST, mcpNames } from "./names.js"
import { policyFiles } from "./policy-files.js"
import { readSettings, type Settings } from "./settings.js"
import { ACP_OPTION, IN_ACP_MODE, SETTINGS, settingsFiles } from "./skipped-hook.js"
import { ASKS_VARIABLE, POLICIES_VARIABLE } from "./variables.js"

const IN_SANDBOX = "Gemini's own sandbox starts it again, without the agent's policy files"

/** Gemini takes a long option in camel case too, and several short ones behind one dash. */
const LIFTING: readonly (readonly [RegExp, string])[] = [
  [/^--(admin-?)?policy\b/i, "it replaces the agent's policy files"],
  [ACP_OPTION, IN_ACP_MODE],
  [/^--(w|worktree)\b|^-[a-z]*w/, "a worktree has settings of its own"],
  [/^--(s|sandbox)\b|^-[a-z]*s/, IN_SANDBOX],
]

export const launch = Effect.fnUntraced(function* ({
  project,
  grant,
  args,
  projectHook,
  privateHook,
}: Launching): Effect.fn.Return<Launch, OutputError> {
  if (projectHook === undefined) {
    const why = `it takes a hook only from its settings files. Add "${HOST}" to hosts, and run toolcrib generate.`
    return yield* Effect.fail(
      unenforceable(project, [new UnenforceableError(HOST, grant.name, "hosts", why)]),
    )
  }
  const io = yield* Io
  const { env } = io
  const all = yield* Effect.forEach(settingsFiles(env, dirname(project.config)), (file) => readSettings(file))
  const setting = (read: (settings: Settings) => unknown): unknown =>
    all.map(read).findLast((value) => value !== undefined)
  const sandbox = env.GEMINI_SANDBOX || setting(({ tools }) => tools?.sandbox)
  const isDistrusted = env.GEMINI_RESTRICTED_MODE === "true" || env.GEMINI_CLI_TRUST_WORKSPACE === "false"
  const [refusal] = [
    ...args.flatMap((arg) =>
      LIFTING.flatMap(([form, why]) => (form.test(arg) ? `${quote(arg)}: ${why}` : [])),
    ),
    ...(sandbox && !/^(0|false)$/.test(`${sandbox}`)
      ? [`GEMINI_SANDBOX or tools.sandbox: ${IN_SANDBOX}`]
      : []),
    ...(isDistrusted ? ["a folder that it does not trust: it reads no settings there"] : []),
    ...(setting(({ hooksConfig }) => hooksConfig?.enabled) === false
      ? ["hooksConfig.enabled set to false"]
      : []),
    ...(process.platform === "win32" ? ["PowerShell, which cannot run the hook. Use WSL"] : []),
  ]
  if (refusal) return yield* Effect.fail(new CannotRunError(`cannot hold ${HOST} with ${refusal}.`))

  const servers = all.flatMap(({ mcpServers }) => Object.entries(mcpServers ?? {}))
  const folder = dirname(privateHook())
  const names = servers.map(([name]) => name)
  const files =
    project.data.mode === "observe" ? {} : yield* enforcing(project, () => policyFiles(grant, names))
  for (const [name, text] of Object.entries(files)) yield* writeText(join(folder, name), text)
  const asks = isInteractive(io, args)
  const allowsForSession = !setting(({ security }) => security?.disableAlwaysAllow)
  if (asks && allowsForSession && project.data.mode !== "observe")
    yield* enforcing(project, () => assertServersNeedNoApproval(grant))
  const trusted = servers.flatMap(([name, server]) => (server?.trust ? name : []))
  return {
    command: HOST,
    args,
    env: {
      // Otherwise it may pass over the project's settings. `toolcrib run` has already run the project's config.
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      // A .env file can still turn on Gemini's sandbox, which passes on only these.
      SANDBOX_ENV: [env.SANDBOX_ENV, `${AGENT_VARIABLE}=${grant.name}`].filter(Boolean).join(","),
      [POLICIES_VARIABLE]: folder,
      [ASKS_VARIABLE]: asks ? JSON.stringify(trusted) : "",
    },
  }
})

/** Once a person allows a server's tools for the session, at any tool's prompt, Gemini passes over a hook's "ask". */
function assertServersNeedNoApproval(grant: CompiledGrant): void {
  const asking = mcpNames(grant.catalog)
    .granted(grant)
    .find(({ id }) => mayNeedApproval(grant, id))
  if (!asking) return
  const why = `"Allow all server tools for this session" would end the prompts for ${quote(asking.id)}. Set security.disableAlwaysAllow to true in ${SETTINGS}.`
  throw new UnenforceableError(HOST, grant.name, "confirm", why)
}

function isInteractive({ env, stdin, stdout }: Io, args: readonly string[]): boolean {
  const isCi = env.CI === "true" || env.GITHUB_ACTIONS === "true"
  const hasPrompt = args.some((arg) => /^--(p|prompt)(=|$)|^-[a-z]*p/.test(arg))
  return !isCi && !hasPrompt && stdout.isTTY === true && Reflect.get(stdin, "isTTY") === true
}
