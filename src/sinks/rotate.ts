// One writer at a time rotates a log. Each that wants to makes a claim, a folder in <path>.lock, and goes on only if
// it then sees no other. Nobody waits: the rest keep appending, to whichever file they have open.

import { closeSync, existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync } from "node:fs"
import { basename } from "node:path"
import { claimState, newClaim } from "../runtime/claims.js"
import { openLog } from "./append-line.js"

export function rotate(path: string, maxBytes: number, keep: number): void {
  const lock = `${path}.lock`
  const own = newClaim()
  try {
    ignoring(["EEXIST"], () => mkdirSync(lock, 0o700))
    // What is missing here was removed by another writer, so the rotation is left to the next line.
    ignoring(["ENOENT"], () => {
      if (!lstatSync(lock).isDirectory()) throw new Error(`${basename(lock)} is not a folder. Remove it.`)
      mkdirSync(`${lock}/${own}`)
      if (readdirSync(lock).some((name) => name !== own && stands(lock, name))) return
      // Each rename goes by way of the claim, so a writer that was paused and lost its claim moves nothing.
      if (lstatSync(path).size >= maxBytes) shift(`${lock}/${own}/../../${basename(path)}`, keep)
      closeSync(openLog(path))
    })
  } finally {
    for (const folder of [`${lock}/${own}`, lock])
      ignoring(["ENOENT", "ENOTEMPTY", "ENOTDIR"], () => rmdirSync(folder))
  }
}

/** Whether this is a claim that still counts. A stale one is removed. */
function stands(lock: string, name: string): boolean {
  const state = claimState(name)
  if (state === "stale") rmdirSync(`${lock}/${name}`)
  return state === "standing"
}

/** Moves files up only as far as the first gap, which a rotation that was cut short may have left. */
function shift(path: string, keep: number): void {
  let free = 1
  while (free < keep && existsSync(`${path}.${free}`)) free++
  for (let to = free; to > 0; to--) renameSync(to === 1 ? path : `${path}.${to - 1}`, `${path}.${to}`)
}

function ignoring(codes: readonly unknown[], action: () => void): void {
  try {
    action()
  } catch (error) {
    if (!codes.includes((error as NodeJS.ErrnoException).code)) throw error
  }
}
