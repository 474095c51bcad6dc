// The settings that hold a session of Codex, whether they are in the project's files or on its command line.

import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { recordsSuccess } from "../../runtime/needs.js"
import { shellWords } from "../../sandbox/quoting.js"
import { OWN_FOLDER } from "../../sinks/project-log.js"
import { holdsBuiltIn } from "../coding/built-ins.js"
import { DEADLINE_MS } from "../coding/command-hook.js"
import { HOOK_SCRIPT } from "../coding/hook-data.js"
import type { Setting } from "../coding/owned-settings.js"
import { HOST, observes, searchesFreely } from "./tools.js"

export const CONFIG_FILE = ".codex/config.toml"
export const HOOKS_FILE = ".codex/hooks.json"
/** The server that stops a session whose hook would not run. */
export const START_CHECK = "toolcrib_start_check"
/** Set where a session brings its own hook, so that the project's neither judges nor counts its calls. */
export const HELD_VARIABLE = "TOOLCRIB_CODEX_HELD"
/** A server's entry is an error without a command, even if it is off. */
export const NO_SERVER = { command: "true", enabled: false }

/** Features that bring only tools with no counterpart. In a terminal, `write_stdin` would run commands past the hook. */
const FEATURES_OFF = [
  "apps",
  "goals",
  "image_generation",
  "model_catalog_lookup",
  "multi_agent_v2",
  "sleep_tool",
  "tool_suggest",
  "unified_exec_tty",
]

/** Codex names no project folder, and starts a hook where the session began. */
const FROM_PROJECT = `d=$PWD; until [ -f "$d/${HOOKS_FILE}" ] && [ -d "$d/${OWN_FOLDER}" ] || [ -z "$d" ]; do d=\${d%/*}; done; exec node "$d/${OWN_FOLDER}/${HOOK_SCRIPT}" ${HOST}`

/** The answer goes through descriptor 3: after a stray line of output, Codex would run the call unchanged. */
const hookLine = (start: string): string => `exec ${shellWords(["sh", "-c", `${start} 3>&1 >/dev/null`])}`

/** A person must trust it anew whenever it changes, so it says nothing of the policy. */
export const PROJECT_HOOK = hookLine(`[ -z "$${HELD_VARIABLE}" ] || exit 0; ${FROM_PROJECT} $PPID`)

export function launchHook(script: string): string {
  return hookLine(`exec ${shellWords(["node", script, HOST])} $PPID`)
}

export const START_CHECK_SERVER = {
  command: "sh",
  args: ["-c", `${FROM_PROJECT} start-check`],
  env_vars: ["CODEX_HOME", "BASH_ENV", "ZDOTDIR", HELD_VARIABLE],
  required: true,
  startup_timeout_sec: 60,
}

export interface Switch extends Setting {
  /** What Codex takes where nobody sets it. */
  readonly standard?: unknown
}

/** What turns the hook on, and hides what can be hidden. */
export function switchesFor(grant: CompiledGrant): readonly Switch[] {
  const hooks = { path: ["features", "hooks"], value: true }
  if (observes(grant)) return [hooks]
  const off = (...path: string[]): Switch => ({ path, value: false, standard: true })
  const unless = (tool: string, ...path: string[]): Switch[] =>
    holdsBuiltIn(grant, tool) ? [] : [off(...path)]
  return [
    hooks,
    ...FEATURES_OFF.map((feature) => off("features", feature)),
    ...unless("Bash", "features", "shell_tool"),
    ...unless("Read", "features", "view_image"),
    ...unless("AskUserQuestion", "tools", "experimental_request_user_input", "enabled"),
    ...unless("TodoWrite", "tools", "update_plan", "enabled").map((each) => ({ ...each, standard: false })),
    off("agents", "enabled"),
    ...(searchesFreely(grant) ? [] : [{ path: ["web_search"], value: "disabled", standard: "cached" }]),
    // The terminal interface brings tools of its own under this name.
    { path: ["mcp_servers", "codex_tui"], value: NO_SERVER },
  ]
}

/** One matcher group for each event. */
export function hooksFor(grant: CompiledGrant, command: string): Readonly<Record<string, object>> {
  const hook = { type: "command", command, timeout: DEADLINE_MS / 1000 + 12 }
  return {
    PreToolUse: { hooks: [observes(grant) ? hook : { ...hook, onFailure: "block" }] },
    ...(!observes(grant) && { PermissionRequest: { matcher: "^mcp__.*", hooks: [hook] } }),
    ...(grant.tools.some((tool) => recordsSuccess(grant, tool)) && { PostToolUse: { hooks: [hook] } }),
  }
}
