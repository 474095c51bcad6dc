import { randomBytes } from "node:crypto"
import { lstatSync, mkdirSync, mkdtempSync, realpathSync, rmdirSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, sep } from "node:path"

/** A protected name, so that no file tool writes the scripts in it, whatever `files` allows. */
const SCRIPTS = ".toolcrib"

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

/** All of a user's are in one folder, so that a sandbox which hides that also hides those that are made later. */
export function newPrivateFolder(): string {
  const uid = process.getuid?.()
  const parent = join(realpathSync(tmpdir()), `toolcrib-${uid ?? "user"}`)
  const assertOwn = (): void => {
    const stats = lstatSync(parent, { throwIfNoEntry: false })
    if (stats && uid !== undefined && (!stats.isDirectory() || stats.uid !== uid || stats.mode & 0o022))
      throw new Error(`others can change ${parent}. Remove it, or set TMPDIR to another folder.`)
  }
  assertOwn()
  mkdirSync(parent, { recursive: true, mode: 0o700 })
  let folder: string
  try {
    folder = mkdtempSync(parent + sep)
  } catch (error) {
    // The last one to leave has just removed it.
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return newPrivateFolder()
    throw error
  }
  // Only now can nobody take its place.
  assertOwn()
  mkdirSync(join(folder, SCRIPTS))
  return folder
}

/** A supervisor removes its own part, once no command can write there. */
export function removeFolder(folder: string): void {
  rmSync(join(folder, SCRIPTS), { recursive: true, force: true })
  try {
    rmdirSync(folder)
    rmdirSync(dirname(folder))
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
