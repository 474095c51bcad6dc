// The ways in which Gemini skips the hook of a tool call. A server's arguments can take no stamp, so a second hook
// looks for these before each request to the model, and stops the session.

import { execFileSync } from "node:child_process"
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { parse } from "jsonc-parser"
import { LEDGERS_FOLDER } from "../../sinks/project-log.js"

export const SETTINGS = ".gemini/settings.json"
export const HOOK_NAME = "toolcrib"
export const WATCH_NAME = "toolcrib-watch"
/** Gemini takes a long option in camel case too. */
export const ACP_OPTION = /^--(experimental-?)?acp\b/i
export const IN_ACP_MODE = "Gemini runs no hook for a tool call in ACP mode"
export const DISABLED = "hooksConfig.disabled turns off a hook of toolcrib"

/** The user's, then the project's. */
export function settingsFiles(env: Readonly<Record<string, string | undefined>>, root: string): string[] {
  return [env.GEMINI_CLI_HOME || env.HOME || homedir(), root].map((folder) => join(folder, SETTINGS))
}

export function disablesHook(settings?: { readonly hooksConfig?: { readonly disabled?: unknown } }): boolean {
  return [settings?.hooksConfig?.disabled].flat().some((name) => name === HOOK_NAME || name === WATCH_NAME)
}

/** Why the Gemini with this process id would skip the hook, if it would. */
export function whySkipped(root: string, pid: string): string | undefined {
  const { args, start } = processOf(pid)
  if (args.some((arg) => ACP_OPTION.test(arg))) return `${IN_ACP_MODE}. Start it in a terminal`
  // `/hooks disable` saves its choice at once. The hook stays off in that process, even if the file is then restored.
  const file = settingsFiles(process.env, root).find(
    (each) => existsSync(each) && disablesHook(parse(readFileSync(each, "utf8"))),
  )
  const note = join(root, LEDGERS_FOLDER, `${pid}.${start}.unhooked`)
  if (file) {
    mkdirSync(dirname(note), { recursive: true, mode: 0o700 })
    writeFileSync(note, file)
  }
  return existsSync(note)
    ? `${DISABLED} in ${readFileSync(note, "utf8")}. Take that out, and start Gemini again`
    : undefined
}

/** `start` tells it from an earlier process with that id. */
function processOf(pid: string): { readonly args: readonly string[]; readonly start: string } {
  const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, "utf8")
  const ask = (name: string): string =>
    execFileSync("ps", ["-ww", "-o", `${name}=`, "-p", pid], { encoding: "utf8" })
  return process.platform === "linux"
    ? { args: read("cmdline").split("\0"), start: `${read("stat").replace(/.*\) /s, "").split(" ")[19]}` }
    : { args: ask("args").split(/\s/), start: ask("lstart").replace(/\W/g, "") }
}
