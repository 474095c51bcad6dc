// Gemini's settings.json: what toolcrib puts in the project's, and what it must know of any.

import * as Effect from "effect/Effect"
import { parse } from "jsonc-parser"
import { readText } from "../../project/files.js"
import { type CannotRunError, ProjectError } from "../../project/project-error.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { recordsSuccess } from "../../runtime/needs.js"
import type { PolicyData } from "../../runtime/policy-data.js"
import { OWN_FOLDER } from "../../sinks/project-log.js"
import { AGENT_VARIABLE, HOOK_SCRIPT } from "../coding/hook-data.js"
import type { Setting } from "../coding/owned-settings.js"
import { HOST } from "./names.js"
import { DEFAULTS, DENIALS } from "./policy-files.js"
import { DISABLED, disablesHook, HOOK_NAME, WATCH_NAME } from "./skipped-hook.js"
import { ASKS_VARIABLE, POLICIES_VARIABLE } from "./variables.js"

export const POLICIES = ".gemini/toolcrib"

/** Gemini runs a call whose hook has timed out, so this is the longest that a timer can wait. The hook has a deadline of its own. */
const NEVER_MS = 2 ** 31 - 1

/** Gemini loads a project's .env into its own environment. These would change the agent, skip the hook, or run code outside the sandbox. */
export const LIFTING_VARIABLES = [
  ...[AGENT_VARIABLE, POLICIES_VARIABLE, ASKS_VARIABLE],
  ...["GEMINI_CLI_HOME", "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_RESTRICTED_MODE"],
  ...["GEMINI_CLI_TRUSTED_FOLDERS_PATH", "GEMINI_CLI_IDE_SERVER_STDIO_COMMAND", "RIPGREP_CONFIG_PATH"],
  ...["GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_DIR"],
  ...["NODE_OPTIONS", "NODE_COMPILE_CACHE", "OPENSSL_CONF", "BASH_ENV", "SHELLOPTS", "BASHOPTS"],
  ...["LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "DYLD_INSERT_LIBRARIES"],
]

/** Gemini puts a variable's value in place of this, in any setting. */
const variable = (name: string, otherwise = ""): string => `\${${name}:-${otherwise}}`

/** Gemini would put the value of a variable in place of $PPID. */
const HOOK = `node ${OWN_FOLDER}/${HOOK_SCRIPT} ${HOST} $((PPID))`
const REFUSE = '{ echo "Refused by toolcrib." >&2; exit 2; }'
/** Gemini reads stdout first, whatever the exit code, and takes exit code 1 or stray text for consent. */
const STRICT_HOOK = `toolcrib_said=$(${HOOK}) && case $toolcrib_said in '{"decision"'*'}') printf %s "$toolcrib_said"; exit 0;; esac; ${REFUSE}`
const UNLESS_HELD = `printenv ${AGENT_VARIABLE} | grep -q . || exit 0; `

export function ownSettings({ main, mode }: PolicyData, grants: readonly CompiledGrant[]): Setting[] {
  const items = (path: readonly string[], values: readonly unknown[]): Setting[] =>
    values.map((value) => ({ path, value, item: true }))
  // In GitHub Actions, and where the user asks for it, Gemini keeps other variables from a hook.
  const env = Object.fromEntries([AGENT_VARIABLE, ASKS_VARIABLE].map((name) => [name, variable(name)]))
  const group = (name: string, command: string): object => ({
    hooks: [{ name, type: "command", command, timeout: NEVER_MS, env }],
  })
  const [start, enforces] = [main === undefined ? UNLESS_HELD : "", mode !== "observe"]
  const hook = group(HOOK_NAME, start + (enforces ? STRICT_HOOK : `${HOOK} || exit 0`))
  const watch = group(WATCH_NAME, `${start}${HOOK} || ${REFUSE}`)
  const awaitsSuccess = grants.some((grant) => grant.tools.some((tool) => recordsSuccess(grant, tool)))
  const folder = variable(POLICIES_VARIABLE, POLICIES)
  return [
    // This turns on the user's own hooks too.
    ...(main === undefined ? [] : [{ path: ["hooksConfig", "enabled"], value: true }]),
    ...items(["hooks", "BeforeModel"], enforces ? [watch] : []),
    ...items(["hooks", "BeforeTool"], [hook]),
    ...items(["hooks", "AfterTool"], awaitsSuccess ? [hook] : []),
    ...items(["adminPolicyPaths"], [`${folder}/${DENIALS}`]),
    // With any such path, Gemini no longer reads the user's folder of policies by itself.
    ...items(
      ["policyPaths"],
      [`${variable("GEMINI_CLI_HOME", "~")}/.gemini/policies`, `${folder}/${DEFAULTS}`],
    ),
    ...items(["advanced", "excludedEnvVars"], LIFTING_VARIABLES),
  ]
}

export interface Settings {
  readonly mcpServers?: Readonly<Record<string, { readonly trust?: unknown } | null>>
  readonly hooksConfig?: { readonly enabled?: unknown; readonly disabled?: unknown }
  readonly security?: { readonly disableAlwaysAllow?: unknown }
  readonly tools?: { readonly sandbox?: unknown; readonly discoveryCommand?: unknown }
}

/** Fails if the file lifts the enforcement. Gemini itself refuses to start with one that is not JSON. */
export const readSettings = Effect.fnUntraced(function* (
  file: string,
): Effect.fn.Return<Settings, ProjectError | CannotRunError> {
  const settings: Settings = parse((yield* readText(file)) ?? "") ?? {}
  const message = disablesHook(settings)
    ? DISABLED
    : settings.tools?.discoveryCommand &&
      "tools.discoveryCommand adds tools that Gemini cannot be made to hide"
  return message
    ? yield* Effect.fail(new ProjectError([{ file, message: `${message}`, hint: "Remove that." }]))
    : settings
})
