// How a later process finds a supervisor that lasts.

import { readFileSync } from "node:fs"
import { attempt } from "./attempt.js"

export interface Note {
  readonly pid: number | undefined
  /** Its launcher's. */
  readonly script: string
}

export function readNote(file: string): Note | undefined {
  return attempt(() => JSON.parse(readFileSync(file, "utf8")), undefined)
}

/** Empty once it has ended, even if its parent has not yet noticed. */
export function commandLineOf(pid: unknown): string {
  return attempt(() => readFileSync(`/proc/${pid}/cmdline`, "utf8"), "")
}
