// The settings that hold a session of the `claude` command, whether they are in the project's file or on its command line.

import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import { sorted } from "../../../runtime/lists.js"
import type { Restriction } from "../../../runtime/restriction.js"
import { shellWords } from "../../../sandbox/quoting.js"
import { OWN_FOLDER } from "../../../sinks/project-log.js"
import { HOOK_SCRIPT } from "../../coding/hook-data.js"
import { exceptionRules, isSearcher } from "../path-rules.js"
import { HELD_VARIABLE } from "./notes.js"

export interface Matcher {
  readonly matcher?: string
  readonly hooks: readonly object[]
}

/** In seconds, and well over the hook's own deadline. */
const TIMEOUT = 20
const ADVICE =
  "toolcrib: the hook did not run, so the call is refused. Run npm install, then toolcrib generate."

/** Claude's names for the tools on which one of these agents has such a restriction. */
export function toolsWith(
  grants: readonly CompiledGrant[],
  test: (restriction: Restriction) => unknown,
): readonly string[] {
  const spellings = (grant: CompiledGrant) =>
    grant.allowed.filter((tool) => grant.restrictionsOn(tool).some(test))
  return sorted(grants.flatMap(spellings))
}

/** By event. `script` is a hook of this launch's own; without it they run the project's. */
export function hookSettings(grants: readonly CompiledGrant[], script?: string): Record<string, Matcher> {
  const { main, mode, history } = grants[0]?.agent.policy.data ?? {}
  const enforces = mode !== "observe"
  const node = `node ${script ? shellWords([script]) : `"$CLAUDE_PROJECT_DIR/${OWN_FOLDER}/${HOOK_SCRIPT}"`} claude $PPID`
  /** `unless` is a test on the input, in $i, that spares the start of Node. */
  const command = (unless: readonly string[], after = ""): string =>
    [
      ...(script ? [] : [`[ -z "$${HELD_VARIABLE}" ] || exit 0`]),
      ...(unless.length > 0 ? ["i=$(cat)", ...unless, `printf %s "$i" | ${node}${after}`] : [node + after]),
    ].join("; ")
  // The person's own session names no agent, and goes on even if toolcrib is not installed.
  const ownSession =
    main === undefined && !script
      ? [
          `case $COPILOT_PROJECT_DIR$CURSOR_PROJECT_DIR$i in *'"agent_type"'*) ;; '{'*'"context_window"'*) exit 0;; esac`,
        ]
      : []
  const guarding: Matcher = {
    hooks: [
      enforces
        ? {
            type: "command",
            command: command(ownSession, ` || { [ $? = 2 ] || echo "${ADVICE}" >&2; exit 2; }`),
            timeout: TIMEOUT,
            onFailure: "block",
          }
        : { type: "command", command: command(ownSession, " || exit 1") },
    ],
  }
  /** To Claude, exit code 2 from one of these would mean something else than a failure. */
  const hearing = (unless: readonly string[], matcher?: string): Matcher => ({
    ...(matcher && { matcher }),
    hooks: [{ type: "command", command: command(unless, " || exit 1") }],
  })

  const confined = enforces ? toolsWith(grants, ({ confine }) => confine) : []
  const settled = sorted([...confined, ...toolsWith(grants, (each) => each.history?.records === "success")])
  const telling = ["No such tool", "your permission settings", ...confined.map((tool) => `"${tool}"`)].map(
    (text) => `*'${text}'*`,
  )
  return {
    PreToolUse: guarding,
    PreSkillShellCommand: guarding,
    ...(settled.length > 0 && { PostToolUse: hearing(ownSession, `^(${settled.join("|")})$`) }),
    PostToolBatch: hearing([...ownSession, `case $i in ${telling.join("|")}) ;; *) exit 0;; esac`]),
    ...((confined.length > 0 || history) && {
      SessionStart: hearing([], confined.length > 0 ? undefined : "fork"),
    }),
    ...(confined.length > 0 && {
      PostToolUseFailure: hearing(ownSession, `^(${confined.join("|")})$`),
      Interrupt: hearing([]),
      SubagentStop: hearing([]),
    }),
  }
}

/**
 * The rules that keep excepted files out of searches, and the agents for whom they are enough. They bind the whole
 * session, so only what all its agents except is among them. Any other search is refused if it would meet such a file.
 */
export function searchRules(members: readonly CompiledGrant[]): {
  readonly deny: readonly string[]
  readonly filtered: readonly string[]
} {
  const rulesOf = (member: CompiledGrant): readonly string[] | undefined => {
    const rules = exceptionRules([member], "/a/a")
    // A "!" would also spare a file from the person's own denials, and "../" would put this machine's path in a rule.
    const isUsable =
      !rules.some((rule) => rule.startsWith("Read(!")) &&
      String(rules) === String(exceptionRules([member], "/b/b/b"))
    return isUsable ? rules : undefined
  }
  const withFiles = members.filter((member) =>
    member.tools.some((id) =>
      Object.keys(member.catalog.toolAt(id).does).some((action) => action !== "starts"),
    ),
  )
  const ruled = new Map(withFiles.map((member) => [member, rulesOf(member)]))
  const isCommon = (rule: string): boolean => [...ruled.values()].every((rules) => rules?.includes(rule))
  const filtered = withFiles.filter((member) => isSearcher(member) && ruled.get(member)?.every(isCommon))
  return {
    deny: sorted(filtered.flatMap((member) => ruled.get(member) ?? [])),
    filtered: filtered.map(({ name }) => name),
  }
}

/** What Claude's environment must hold in a session whose main thread is held. */
export function sessionEnvironment(
  members: readonly CompiledGrant[],
  deny: readonly string[],
): Record<string, string> {
  return {
    // The advisor is shown whatever the list of tools, and simple mode skips hooks.
    CLAUDE_CODE_DISABLE_ADVISOR_TOOL: "1",
    CLAUDE_CODE_SIMPLE: "0",
    // Each command must come to the shell as one line, behind the script that looks for its ticket.
    ...(toolsWith(members, ({ confine }) => confine).length > 0 && {
      CLAUDE_CODE_DISABLE_IN_PROCESS_SHELL_READS: "1",
      CLAUDE_CODE_DISABLE_SHELL_HEAD_START: "1",
    }),
    // A `cd` would move the folder that those rules start from.
    ...(deny.length > 0 && { CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1" }),
  }
}

/** For `--settings`. These outrank the user's and the project's, and stand in for the project's own hook. */
export function launchSettings(grants: readonly CompiledGrant[], script: string): object {
  const hooks = Object.entries(hookSettings(grants, script)).map(([event, matcher]) => [event, [matcher]])
  return { disableAllHooks: false, hooks: Object.fromEntries(hooks) }
}
