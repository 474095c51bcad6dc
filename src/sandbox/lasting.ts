// A coding agent starts a process for each command. A supervisor that lasts as long as the agent lists the project's
// files only once, and keeps one temporary folder for all its commands.

import { createHash } from "node:crypto"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { attempt } from "./attempt.js"
import { assertAvailable, type Launcher, launcherAt, startSupervisor, writeLauncher } from "./confine.js"
import { newPrivateFolder, removeFolder } from "./private-folder.js"
import type { Terms } from "./terms.js"

/** It works until the process `owner` ends. Later processes find it by a note in `notes`, which no agent may write. */
export async function lastingLauncher(terms: Terms, owner: number, notes: string): Promise<Launcher> {
  const key = createHash("sha256").update(JSON.stringify(terms)).digest("hex").slice(0, 32)
  const note = join(notes, `${owner}.${key}.sandbox`)
  const running = attempt(() => {
    const { pid, script } = JSON.parse(readFileSync(note, "utf8"))
    // One that was killed has left its note, and another process may have its id.
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(note) && script
  }, false)
  if (running) return launcherAt(running)

  assertAvailable(terms)
  const folder = newPrivateFolder()
  try {
    const { child, port } = startSupervisor(folder, terms, [`${owner}`, note])
    const script = writeLauncher(folder, await port, terms)
    mkdirSync(notes, { recursive: true, mode: 0o700 })
    writeFileSync(note, JSON.stringify({ pid: child.pid, script }))
    return launcherAt(script)
  } catch (error) {
    removeFolder(folder)
    throw error
  }
}
