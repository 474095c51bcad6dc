import { randomBytes } from "node:crypto"
import { mkdirSync, mkdtempSync, realpathSync, rmdirSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

/** A protected name, so that no file tool writes the scripts in it, whatever `files` allows. */
const SCRIPTS = ".toolcrib"
export const PREFIX = "toolcrib-"

let made: string | undefined

/** The folder for this process's sandboxes, if it has needed one. Only its owner may enter it. */
export function madeFolder(): string | undefined {
  return made
}

export function privateFolder(): string {
  if (made) return made
  const folder = newPrivateFolder()
  process.once("exit", () => removeFolder(folder))
  made = folder
  return folder
}

export function newPrivateFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), PREFIX)))
  mkdirSync(join(folder, SCRIPTS))
  return folder
}

/** A supervisor removes its own part, once no command can write there. */
export function removeFolder(folder: string): void {
  rmSync(join(folder, SCRIPTS), { recursive: true, force: true })
  try {
    rmdirSync(folder)
  } catch {
    // The last one to leave removes it.
  }
}

export function newId(): string {
  return randomBytes(12).toString("hex")
}

export function scriptPath(folder: string, name: string): string {
  return join(folder, SCRIPTS, name)
}

export function writeScript(folder: string, name: string, text: string): string {
  const path = scriptPath(folder, name)
  writeFileSync(path, text, { mode: 0o755 })
  return path
}
