// A writer makes a claim, a file in <path>.lock, and goes on only if it then sees no other. Of two that overlap, at
// least one sees the other. The claim is also the new content, renamed onto the ledger, so to remove a stale claim is
// always safe: if its writer was only paused, the rename fails and it starts again. No clock decides who may write.

import { constants } from "node:fs"
import { mkdir, open, readdir, readFile, rename, rm, rmdir } from "node:fs/promises"
import { dirname, join, resolve } from "node:path"
import { claimState, newClaim } from "../runtime/claims.js"
import { InvalidToolConfigError, throwIfAny } from "../runtime/errors.js"
import type { Ledger } from "../runtime/history.js"
import { Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import {
  type LedgerOptions,
  type Queues,
  readLedgerOptions,
  type Store,
  storedLedger,
} from "./stored-ledger.js"

const queues: Queues = new Map()

/**
 * Keeps one session's history in a file, which several processes may share.
 *
 * @example
 * ```ts
 * import { fileLedger } from "toolcrib/ledgers"
 * import { guard } from "toolcrib/runtime"
 * import { agents } from "./generated/agents.js"
 *
 * guard(agents.indexer, { ledger: fileLedger(".toolcrib/sessions/42.json") })
 * ```
 */
export function fileLedger(path: string, options: LedgerOptions = {}): Ledger {
  const problems = new Problems()
  const place = { path: [], where: "the arguments of fileLedger" }
  if (typeof path !== "string" || path === "") problems.expected(place, "the path of a file", path)
  const checked = readLedgerOptions(problems, place, options)
  throwIfAny(problems, InvalidToolConfigError)

  const file = resolve(path)
  const store: Store = {
    name: `the ledger ${quote(file)}`,
    read: async () => ({ text: await read(file) }),
    swap: (expected, next) => swap(file, expected, next),
  }
  return storedLedger(store, queues, file, checked)
}

async function read(file: string): Promise<string | undefined> {
  const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK
  return readFile(file, { encoding: "utf8", flag }).catch((error: NodeJS.ErrnoException) => {
    // The rename would replace the link, and those who use its target would count apart.
    if (error.code === "ELOOP") throw new Error("it is a symbolic link. Give the path of the file itself.")
    return ignore("ENOENT")(error)
  })
}

async function swap(file: string, expected: string | undefined, next: string): Promise<boolean> {
  const lock = `${file}.lock`
  const claim = join(lock, newClaim())
  if (expected === undefined) await mkdir(dirname(file), { recursive: true, mode: 0o700 })
  await mkdir(lock, 0o700).catch(ignore("EEXIST"))
  let stored: boolean | undefined
  try {
    // If the claim or its folder is missing, another writer has removed it.
    stored = await commit(file, claim, expected, next).catch(ignore("ENOENT"))
  } finally {
    if (!stored) await rm(claim, { force: true })
    await rmdir(lock).catch(ignore("ENOENT", "ENOTEMPTY"))
  }
  if (stored) await syncFolder(dirname(file))
  return stored === true
}

async function commit(
  file: string,
  claim: string,
  expected: string | undefined,
  next: string,
): Promise<boolean> {
  const handle = await open(claim, "wx", 0o600)
  try {
    if (!(await isOnlyClaim(claim)) || (await read(file)) !== expected) return false
    await handle.writeFile(next)
    await handle.sync()
  } finally {
    await handle.close()
  }
  await rename(claim, file)
  return true
}

/** Stale claims are removed, and do not count. */
async function isOnlyClaim(claim: string): Promise<boolean> {
  for (const name of await readdir(dirname(claim))) {
    const other = join(dirname(claim), name)
    const state = other === claim ? undefined : claimState(name)
    if (state === "standing") return false
    if (state === "stale") await rm(other, { force: true })
  }
  return true
}

/** Makes a rename outlast a power cut. Windows cannot sync a folder. */
async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return
  const handle = await open(folder)
  await handle.sync().finally(() => handle.close())
}

function ignore(...codes: unknown[]): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (!codes.includes(error.code)) throw error
  }
}
