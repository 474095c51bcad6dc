// Commands run side by side, also from different processes. Each says in its private folder which names it relies on.

import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { dirname, join } from "node:path"
import { attempt } from "./attempt.js"
import { newId, scriptPath, writeScript } from "./private-folder.js"

export interface Claim {
  /** The placeholders that it may have mounted. */
  readonly held: readonly string[]
  /** Those of them that no person made. */
  readonly made: readonly string[]
  /** The policy's own files that its `sandbox.write` names. */
  readonly lifted: readonly string[]
}

/** Gives a function that withdraws it. */
export function announce(folder: string, claim: Claim): () => void {
  const file = writeScript(folder, `claim-${process.pid}-${newId()}`, JSON.stringify(claim))
  return () => rmSync(file, { force: true })
}

/** Those of this user's running commands. */
export function claimsBeside(folder: string): Claim[] {
  const folders = attempt(() => readdirSync(dirname(folder)), [])
  return folders.flatMap((name) => attempt(() => claimsIn(join(dirname(folder), name)), []))
}

function claimsIn(folder: string): Claim[] {
  return readdirSync(scriptPath(folder, "")).flatMap((name) => {
    const [, pid] = /^claim-(\d+)-/.exec(name) ?? []
    const isLive = pid && existsSync(`/proc/${pid}`)
    return isLive ? attempt(() => [JSON.parse(readFileSync(scriptPath(folder, name), "utf8"))], []) : []
  })
}
