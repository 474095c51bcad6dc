import { readFileSync } from "node:fs"
import { dirname, resolve } from "node:path"
import type { Options, Settings } from "@anthropic-ai/claude-agent-sdk"
import { isRecord } from "../../runtime/lists.js"
import { HELD_VARIABLE } from "./command/notes.js"
import { absolute, allowRule } from "./path-rules.js"
import { gateVariables } from "./shell-gate.js"
import type { Team } from "./team.js"

/** What Claude's own environment must hold. */
export function environmentFor(team: Team): Record<string, string> {
  return {
    // The advisor is shown whatever the list of tools, and an @path in a prompt reads a file with no tool.
    CLAUDE_CODE_DISABLE_ADVISOR_TOOL: "1",
    CLAUDE_CODE_DISABLE_FILE_MENTIONS: "1",
    // Simple mode skips hooks.
    ...((team.hookedField || team.writes) && { CLAUDE_CODE_SIMPLE: "0" }),
    // A `cd` would move the folder that relative globs start from.
    ...(team.hookedField && { CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1" }),
    ...(team.gated && gateVariables()),
    [HELD_VARIABLE]: "1",
  }
}

/** The caller's settings, and ours on top. These outrank the user's and the project's settings files. */
export function settingsFor(team: Team, base: Options): Settings {
  const cwd = resolve(base.cwd ?? "")
  const given = readSettings(team, base)
  const { permissions = {} } = given
  if (team.gated && (base.sandbox?.enabled || given.sandbox?.enabled))
    team.refuse("sandbox", "its sandbox cannot run within Claude's own. Remove the sandbox option.")
  if (team.gated && [given.env, base.env ?? process.env].some((env) => env?.CLAUDE_CODE_SHELL_PREFIX))
    team.refuse("CLAUDE_CODE_SHELL_PREFIX", "its sandbox needs this variable for itself. Unset it.")
  const writable = team.writes ? (base.additionalDirectories ?? []) : []
  return {
    // Otherwise a classifier may let a command change things while the session plans.
    useAutoModeDuringPlan: false,
    ...given,
    // No hook sees the shell commands in a skill, and the model chooses their arguments.
    ...(team.members.some((member) => member.can("Skill") && member.decide("Bash").verdict !== "allow") && {
      disableSkillShellExecution: true,
    }),
    env: { ...given.env, ...environmentFor(team) },
    permissions: {
      ...permissions,
      // The two settings below count a relative folder as outside.
      ...(Array.isArray(permissions.additionalDirectories) && {
        additionalDirectories: permissions.additionalDirectories.map((path) =>
          /^~/.test(path) ? path : resolve(cwd, path),
        ),
      }),
      allow: [
        ...(permissions.allow ?? []),
        ...writable.map((path) => allowRule("Edit", absolute(resolve(cwd, path), "**"))),
      ],
      // No allow rule in a settings file lifts these, and no invalid setting beside them.
      ...(base.permissionMode !== "bypassPermissions" && {
        blockFileToolReadsOutsideWorkingDirectories: true,
        blockWritesOutsideWorkingDirectories: true,
      }),
    },
  }
}

/** The settings and plugins that the caller has Claude load. No agent may write them. */
export function loadedPaths(base: Options): string[] {
  const plugins = (base.plugins ?? []).map(({ path }) => resolve(base.cwd ?? "", path))
  return [settingsFile(base) ?? [], plugins].flat()
}

/** The file that `settings` names, if it is not the settings themselves. */
function settingsFile({ settings, cwd = "" }: Options): string | undefined {
  return typeof settings === "string" && !/^\s*\{/.test(settings) ? resolve(cwd, settings) : undefined
}

function readSettings(team: Team, base: Options): Settings {
  const { settings = {} } = base
  if (typeof settings !== "string") return settings
  const file = settingsFile(base)
  try {
    const text = (file ? readFileSync(file, "utf8") : settings).trim()
    const read: unknown = file ? JSON.parse(text || "{}", rootedAt(dirname(file))) : JSON.parse(text)
    if (!isRecord(read)) throw new Error("they are not an object")
    return read
  } catch (error) {
    return team.refuse("settings", `they cannot be read: ${(error as Error).message}`)
  }
}

/** In a file, the `/path` of a rule and the sandbox's relative paths start at that file's folder. */
function rootedAt(folder: string): (key: string, value: unknown) => unknown {
  const rule = (text: string): string =>
    text.replace(/^(Read|Edit)\(\/(?!\/)/, (_, tool) => `${allowRule(tool, absolute(folder)).slice(0, -1)}/`)
  const path = (text: string): string => (text.startsWith("~") ? text : resolve(folder, text))
  const each = (value: unknown, change: (text: string) => string): unknown =>
    Array.isArray(value)
      ? value.map((item) => each(item, change))
      : typeof value === "string"
        ? change(value)
        : value
  return (key, value) => {
    if (/^(allow|ask|deny|if)$/.test(key)) return each(value, rule)
    if (/^(allow|deny)(Read|Write)$/.test(key)) return each(value, path)
    if (key !== "credentials" || !isRecord(value) || !Array.isArray(value.files)) return value
    return { ...value, files: value.files.map((entry) => ({ ...entry, path: each(entry?.path, path) })) }
  }
}
