// Compares files with what git holds.

import { createHash } from "node:crypto"
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
} from "node:fs"
import { join } from "node:path"
import { attempt } from "./attempt.js"

/** Anything larger is compared only as a whole. */
const LONGEST_TEXT = 1024 * 1024

export interface Blob {
  readonly id: string
  readonly size: number
}

/** All but the folders at or below a path. */
export function filesIn(path: string, skipped?: RegExp): string[] {
  if (skipped?.test(path)) return []
  const names = attempt(() => (lstatSync(path).isDirectory() ? readdirSync(path) : undefined), [])
  return names?.flatMap((name) => filesIn(join(path, name), skipped)) ?? [path]
}

/** A command can leave a link or a named pipe in a file's place. Those count as empty. */
export function readPlain(path: string): Buffer {
  const file = attempt(() => openSync(path, constants.O_NOFOLLOW | constants.O_NONBLOCK), undefined)
  if (file === undefined) return Buffer.alloc(0)
  try {
    return fstatSync(file).isFile() ? readFileSync(file) : Buffer.alloc(0)
  } finally {
    closeSync(file)
  }
}

export function holdsBlob(path: string, id: string | undefined): boolean {
  const bytes = lstatSync(path).isSymbolicLink() ? readlinkSync(path, "buffer") : readPlain(path)
  const hash = createHash(id?.length === 64 ? "sha256" : "sha1")
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === id
}

/**
 * The first file of which a blob is a copy, or an earlier version: half of either is lines of the other.
 * `batch` is `git cat-file --batch`.
 */
export function copiedFile(
  files: readonly string[],
  blobs: readonly Blob[],
  batch: (ids: readonly string[]) => string,
): string | undefined {
  if (files.length === 0) return undefined
  const small = blobs.filter(({ size }) => size <= LONGEST_TEXT)
  const output = batch(small.map(({ id }) => id))
  let end = -1
  const texts = small.map(({ size }) => {
    const start = output.indexOf("\n", end + 1) + 1
    end = start + size
    const lines = linesOf(output.slice(start, end))
    return { lines: new Set(lines), length: lengthOf(lines) }
  })
  return files.find((file) => {
    const { size } = lstatSync(file)
    if (size > LONGEST_TEXT) return blobs.some((blob) => blob.size === size && holdsBlob(file, blob.id))
    const own = linesOf(readPlain(file).toString("latin1"))
    const ownLength = lengthOf(own)
    return texts.some(({ lines, length }) => {
      const shared = lengthOf(own.filter((line) => lines.has(line)))
      return shared > 0 && shared * 2 >= Math.min(length, ownLength)
    })
  })
}

/** Lines such as "}" are in every file. */
function linesOf(text: string): string[] {
  return [...new Set(text.split("\n").map((line) => line.trim()))].filter((line) => /\w/.test(line))
}

function lengthOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + line.length, 0)
}
