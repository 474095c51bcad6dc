// A coding agent starts a process for each command. A supervisor that lasts as long as the agent lists the project's
// files only once, and keeps one temporary folder for all its commands.

import { createHash } from "node:crypto"
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { attempt } from "./attempt.js"
import {
  assertAvailable,
  type Launcher,
  launcherAt,
  SUPERVISOR,
  startSupervisor,
  writeLauncher,
} from "./confine.js"
import { commandLineOf, type Note, readNote } from "./note.js"
import { newPrivateFolder, removeFolder } from "./private-folder.js"
import type { Terms } from "./terms.js"

/** It works until the process `owner` ends. Later processes find it by a note in `notes`, which no agent may write. */
export async function lastingLauncher(
  agent: string,
  terms: Terms,
  owner: number,
  notes: string,
): Promise<Launcher> {
  // An upgrade brings a new one.
  const { ino, mtimeMs } = statSync(SUPERVISOR)
  const key = createHash("sha256").update(JSON.stringify([agent, terms, ino, mtimeMs]))
  const file = join(notes, `${owner}.${key.digest("hex").slice(0, 32)}.sandbox`)
  const named = (): string | undefined => {
    const note = readNote(file)
    // One that was killed has left its note, and another process may have its id.
    return note && commandLineOf(note.pid).includes(file) && existsSync(note.script) ? note.script : undefined
  }
  const running = named()
  if (running) return launcherAt(running)

  rmSync(file, { force: true })
  assertAvailable(terms)
  const folder = newPrivateFolder()
  try {
    const { child, port } = startSupervisor(folder, terms, [`${owner}`, file])
    const note: Note = { pid: child.pid, script: writeLauncher(folder, await port, terms) }
    // Of several that start side by side, the first is named. The others end with the process that started them.
    mkdirSync(notes, { recursive: true, mode: 0o700 })
    attempt(() => writeFileSync(file, JSON.stringify(note), { flag: "wx" }), undefined)
    return launcherAt(named() ?? note.script)
  } catch (error) {
    removeFolder(folder)
    throw error
  }
}
