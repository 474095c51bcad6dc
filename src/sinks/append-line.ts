// The system appends each write whole, so writers need no lock. What is left is a writer that died in mid-line.

import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  writeSync,
} from "node:fs"
import { dirname } from "node:path"

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDWR } = constants
const FLAGS = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK
const OWNER_ONLY = 0o600

/** Adds `line`, which ends in a line break, on a line of its own. Gives the size of the file after that. */
export function appendLine(path: string, line: string): number {
  const file = openLog(path)
  try {
    const stats = fstatSync(file)
    if (!stats.isFile()) throw new Error("it is not a regular file")
    if ((stats.mode & 0o077) !== 0) fchmodSync(file, OWNER_ONLY)

    const written = write(file, endsInMidLine(file, stats.size) ? `\n${line}` : line)
    const { size } = fstatSync(file)
    if (size <= stats.size + written) return size
    // Others wrote meanwhile, and one of them may have left a torn line just ahead of this one.
    const added = `\n${read(file, stats.size, size)}`
    return added.includes(`\n${line}`) ? size : size + write(file, line)
  } finally {
    closeSync(file)
  }
}

/** Opens a log's file, and makes it and its folder if they are missing. */
export function openLog(path: string): number {
  try {
    return openSync(path, FLAGS, OWNER_ONLY)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === "ELOOP") throw new Error("it is a symbolic link. Give the path of the file itself.")
    if (code !== "ENOENT") throw error
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    return openSync(path, FLAGS, OWNER_ONLY)
  }
}

function endsInMidLine(file: number, size: number): boolean {
  if (size === 0 || read(file, size - 1, size) === "\n") return false
  // Linux shows a write that is still under way page by page. A change of mode waits for it to end.
  fchmodSync(file, OWNER_ONLY)
  const now = fstatSync(file).size
  return now === size || endsInMidLine(file, now)
}

function read(file: number, start: number, end: number): string {
  const bytes = Buffer.allocUnsafe(end - start)
  return bytes.toString("utf8", 0, readSync(file, bytes, 0, bytes.length, start))
}

function write(file: number, text: string): number {
  const written = writeSync(file, text)
  if (written < Buffer.byteLength(text)) throw new Error("there is no room for a whole line")
  return written
}
