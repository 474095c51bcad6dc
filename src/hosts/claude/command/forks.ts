// A resumed or compacted session keeps its id. A fork gets a new one and is not told its parent's, but its transcript
// starts with the parent's messages, under their own ids.

import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import type { BaseHookInput } from "@anthropic-ai/claude-agent-sdk"
import { LEDGERS_FOLDER } from "../../../sinks/project-log.js"
import { firstMessage } from "./transcript.js"

/** Claude writes a transcript a moment after it changes. */
const PATIENCE_MS = 2000

/** Empty until the parent is looked for. Then it names the session whose ledger the fork shares. */
const markOf = (root: string, session: string): string => join(root, LEDGERS_FOLDER, `${session}.fork`)

export function noteFork(root: string, { session_id }: BaseHookInput): void {
  mkdirSync(join(root, LEDGERS_FOLDER), { recursive: true, mode: 0o700 })
  writeFileSync(markOf(root, session_id), "", { flag: "a" })
}

/** The session whose ledger holds this one's history. `undefined` for a fork whose parent cannot be told. */
export async function historyOf(root: string, hook: BaseHookInput): Promise<string | undefined> {
  const { session_id, transcript_path } = hook
  if (!existsSync(markOf(root, session_id))) return session_id
  for (const end = Date.now() + PATIENCE_MS; !firstMessage(transcript_path); ) {
    if (Date.now() > end) return undefined
    await new Promise((resolve) => setTimeout(resolve, 20))
  }
  return (
    ledgerOf(root, dirname(transcript_path), session_id, new Set()) ?? share(root, session_id, session_id)
  )
}

function ledgerOf(root: string, transcripts: string, session: string, seen: Set<string>): string | undefined {
  seen.add(session)
  const known = existsSync(markOf(root, session)) ? readFileSync(markOf(root, session), "utf8") : session
  if (known) return known
  const transcriptOf = (id: string): string => join(transcripts, `${id}.jsonl`)
  const { uuid, timestamp } = firstMessage(transcriptOf(session)) ?? {}
  // A parent with no history has none to hand down, unless it is a fork too.
  for (const name of readdirSync(join(root, LEDGERS_FOLDER))) {
    const [, other = session] = /^(.*)\.(?:json|fork)$/.exec(name) ?? []
    const written = statSync(transcriptOf(other), { throwIfNoEntry: false })?.mtimeMs
    if (seen.has(other) || written === undefined || written + PATIENCE_MS < Date.parse(String(timestamp)))
      continue
    const found =
      readFileSync(transcriptOf(other)).includes(`"uuid":"${uuid}"`) &&
      ledgerOf(root, transcripts, other, seen)
    if (found) return share(root, session, found)
  }
  return undefined
}

function share(root: string, fork: string, ledger: string): string {
  // Not emptied first, since a parallel call may be reading it.
  writeFileSync(markOf(root, fork), ledger, { flag: "r+" })
  return ledger
}
