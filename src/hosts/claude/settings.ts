import { readFileSync } from "node:fs"
import { resolve } from "node:path"
import type { Options, Settings } from "@anthropic-ai/claude-agent-sdk"
import { fileAccessOf } from "../../runtime/file-tools.js"
import { writes } from "./approvals.js"
import { dataOf, type Team } from "./team.js"

/** The caller's settings, and ours on top. These outrank the user's and the project's settings files. */
export function settingsFor(team: Team, base: Options): Settings {
  const cwd = resolve(base.cwd ?? "")
  const given = readSettings(team, base.settings, cwd)
  const { permissions = {} } = given
  const confined = base.permissionMode !== "bypassPermissions"
  const literal = (path: string): string => path.replace(/[*?[\]]/g, "\\$&")
  const rule = (tool: string, path: string): string => `${tool}(${path.replace(/[\\()]/g, "\\$&")})`

  const writable = writes(team) ? (base.additionalDirectories ?? []) : []
  // A hook sees only where a search starts. These rules keep the excepted files out of its results.
  const excepted = team.members
    .filter((member) => member.tools.some((tool) => fileAccessOf(tool) === "search"))
    .flatMap((member) => dataOf(member).files?.except ?? [])
    .map((glob) =>
      /^\/|^\.\.\//.test(glob) ? `/${resolve(literal(cwd), glob)}` : `./${glob.replace(/^\.\//, "")}`,
    )
    // To a glob, app/[id] is also the folder of that very name.
    .flatMap((path) => (/(?<!\\)\[/.test(path) ? [path, path.replace(/(?<!\\)[[\]]/g, "\\$&")] : path))

  return {
    ...given,
    // No hook sees the shell commands in a skill, and the model chooses their arguments.
    ...(team.members.some((member) => member.can("Skill") && member.decide("Bash").verdict !== "allow") && {
      disableSkillShellExecution: true,
    }),
    // Simple mode skips hooks, and a `cd` would move the folder that relative globs start from.
    ...(team.hookedField() && {
      env: { ...given.env, CLAUDE_CODE_SIMPLE: "0", CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1" },
    }),
    permissions: {
      ...permissions,
      allow: [
        ...(permissions.allow ?? []),
        ...writable.map((path) => rule("Edit", `/${literal(resolve(cwd, path))}/**`)),
      ],
      deny: [...(permissions.deny ?? []), ...excepted.map((path) => rule("Read", path))],
      // No allow rule in a settings file lifts these.
      ...(confined && {
        blockFileToolReadsOutsideWorkingDirectories: true,
        blockWritesOutsideWorkingDirectories: true,
      }),
    },
  }
}

function readSettings(team: Team, settings: Options["settings"], cwd: string): Settings {
  if (typeof settings !== "string") return settings ?? {}
  try {
    const text = /^\s*\{/.test(settings) ? settings : readFileSync(resolve(cwd, settings), "utf8")
    return JSON.parse(text.trim())
  } catch (error) {
    return team.refuse("settings", `they cannot be read: ${(error as Error).message}`)
  }
}
