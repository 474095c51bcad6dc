import { mkdirSync, rmSync, statSync } from "node:fs"
import { setTimeout } from "node:timers/promises"

/** Longer than any holder needs, so an older lock is that of a process that was killed. */
export const STALE_MS = 20_000
const POLL_MS = 20

/** Runs `work` while no other process holds the lock at `path`. */
export async function withLock<Value>(path: string, work: () => Value | Promise<Value>): Promise<Value> {
  const release = (): void => rmSync(path, { recursive: true, force: true })
  while (!take(path)) {
    // Under a lock of its own, or the slower of two waiters would remove the lock that the faster has taken.
    if (isStale(path)) await withLock(`${path}.stale`, () => isStale(path) && release())
    else await setTimeout(POLL_MS)
  }
  try {
    return await work()
  } finally {
    release()
  }
}

function take(path: string): boolean {
  try {
    mkdirSync(path)
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false
    throw error
  }
}

function isStale(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false })
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) > STALE_MS
}
