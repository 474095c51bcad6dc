// Copilot runs the hook in .claude/settings.json after its own, and either can be missing or switched off alone. So its
// own leaves a receipt for each call that it passes, and Claude's passes no call without one.

import { existsSync, mkdirSync, readdirSync, unlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { LEDGERS_FOLDER } from "../../sinks/project-log.js"

/** A receipt is left over if a third hook or a person refuses its call. A person is asked between the two hooks. */
const VALID_MS = 120_000
const VALID_IF_ASKED_MS = 12 * 3600_000

const folderOf = (root: string): string => join(root, LEDGERS_FOLDER, "receipts")

export function leaveReceipt(root: string, session: string, isAsked: boolean): void {
  const end = Date.now() + (isAsked ? VALID_IF_ASKED_MS : VALID_MS)
  mkdirSync(folderOf(root), { recursive: true, mode: 0o700 })
  writeFileSync(join(folderOf(root), `${end}.${process.pid}.${session}`), "")
}

/** Uses one up, if this session has one. Those that have lapsed go too. */
export function takeReceipt(root: string, session: unknown): boolean {
  const folder = folderOf(root)
  return (existsSync(folder) ? readdirSync(folder).sort() : []).some((name) => {
    const [end, , owner] = name.split(".")
    const isValid = Date.now() < Number(end)
    if (isValid && owner !== session) return false
    try {
      unlinkSync(join(folder, name))
      return isValid
    } catch {
      // A call beside this one took it.
      return false
    }
  })
}
