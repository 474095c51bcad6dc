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
/** Gemini takes a long option in camel case too. */
export const ACP_OPTION = /^--(experimental-?)?acp\b/i
export const IN_ACP_MODE = "Gemini runs no hook for a tool call in ACP mode"
export const DISABLED = `hooksConfig.disabled turns off the hook "${HOOK_NAME}"`

/** The user's, then the project's. */
export function settingsFiles(env: Readonly<Record<string, string | undefined>>, root: string): string[] {
  return [env.GEMINI_CLI_HOME || env.HOME || homedir(), root].map((folder) => join(folder, SETTINGS))
}

export function disablesHook(settings?: { readonly hooksConfig?: { readonly disabled?: unknown } }): boolean {
  return [settings?.hooksConfig?.disabled].flat().includes(HOOK_NAME)
}

/** Why the Gemini with this process id would skip the hook, if it would. */
export function whySkipped(root: string, pid: string, session: string): string | undefined {
  if (argumentsOf(pid).some((arg) => ACP_OPTION.test(arg))) return `${IN_ACP_MODE}. Start it in a terminal`
  // `/hooks disable` saves its choice at once. The hook stays off in that session, even if the file is then restored.
  const file = settingsFiles(process.env, root).find(
    (each) => existsSync(each) && disablesHook(parse(readFileSync(each, "utf8"))),
  )
  const note = join(root, LEDGERS_FOLDER, `${encodeURIComponent(session)}.${pid}.unhooked`)
  if (file) {
    mkdirSync(dirname(note), { recursive: true, mode: 0o700 })
    writeFileSync(note, file)
  }
  return existsSync(note)
    ? `${DISABLED} in ${readFileSync(note, "utf8")}. Take that out, and start Gemini again`
    : undefined
}

function argumentsOf(pid: string): string[] {
  return process.platform === "linux"
    ? readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0")
    : execFileSync("ps", ["-ww", "-o", "args=", "-p", pid], { encoding: "utf8" }).split(/\s/)
}
