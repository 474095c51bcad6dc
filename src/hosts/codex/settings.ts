// The settings that hold a session of Codex, whether they are in the project's files or on its command line.

import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { UnenforceableError } from "../../runtime/errors.js"
import { recordsSuccess } from "../../runtime/needs.js"
import { quote } from "../../runtime/text.js"
import { shellWords } from "../../sandbox/quoting.js"
import { OWN_FOLDER } from "../../sinks/project-log.js"
import { grantedBuiltIns, holdsBuiltIn } from "../coding/built-ins.js"
import { DEADLINE_MS } from "../coding/command-hook.js"
import { HOOK_SCRIPT } from "../coding/hook-data.js"
import type { Setting } from "../coding/owned-settings.js"
import { BUILT_INS, HOST, mcpNames, namespaceOf, plain, searchesFreely } from "./tools.js"

export const CONFIG_FILE = ".codex/config.toml"
export const HOOKS_FILE = ".codex/hooks.json"
/** The server that stops a session whose hook would not run. */
export const START_CHECK = "toolcrib_start_check"
/** Set where a session brings its own hook, so that the project's neither judges nor counts its calls. */
export const HELD_VARIABLE = "TOOLCRIB_CODEX_HELD"
/** A server's entry is an error without a command, even if it is off. */
export const NO_SERVER = { command: "true", enabled: false }
/** Codex shortens a longer name. */
const LONGEST_NAME = 128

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
  env_vars: ["CODEX_HOME", HELD_VARIABLE],
  required: true,
  startup_timeout_sec: 60,
}

export interface Switch extends Setting {
  /** What Codex takes where nobody sets it. */
  readonly standard?: unknown
}

const observes = (grant: CompiledGrant): boolean => grant.agent.policy.data.mode === "observe"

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

/** Throws an `UnenforceableError` for what Codex cannot hold this agent to. */
export function assertEnforceable(grant: CompiledGrant): void {
  if (observes(grant)) return
  const refuse = (field: string, why: string): never => {
    throw new UnenforceableError(HOST, grant.name, field, why)
  }
  const names = mcpNames(grant.catalog)
  const served = names.granted(grant)
  for (const { id, server, tool, name } of served) {
    const other = names.tools.find(
      (each) => each.server !== server && namespaceOf(each.server) === namespaceOf(server),
    )
    if (other)
      refuse(
        "role",
        `it cannot tell the servers ${quote(server)} and ${quote(other.server)} apart. Rename one.`,
      )
    if (name !== `${namespaceOf(server)}__${plain(tool)}`)
      refuse(
        "role",
        `it spells ${quote(id)} in several ways, as "_" stands between the server and the tool. Rename one.`,
      )
    if (name.length > LONGEST_NAME)
      refuse("role", `it shortens the name of ${quote(id)}. Give the server a shorter one.`)
  }
  const builtIns = grantedBuiltIns(BUILT_INS, grant).flatMap((name) => BUILT_INS[name]?.as ?? [])
  for (const tool of [...builtIns, ...served.map(({ id }) => id)].filter((each) => grant.can(each)))
    if (grant.restrictionsOn(tool).some(({ field }) => field === "confirm"))
      refuse(
        "confirm",
        `its hook cannot ask a person about ${quote(tool)}. Take the tool out of confirm, or out of the role.`,
      )
  if (holdsBuiltIn(grant, "Bash") && recordsSuccess(grant, "Bash"))
    refuse(
      "rules",
      'it does not tell a hook whether a command succeeded. Name another tool than "Bash" in until.',
    )
}
