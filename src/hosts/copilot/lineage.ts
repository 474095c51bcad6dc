// A subagent is a session of its own to Copilot, and a call names only its parent's id. So each leaves a note for its children.

import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { LEDGERS_FOLDER } from "../../sinks/project-log.js"
import type { Gate } from "../coding/gate.js"

export interface Caller {
  /** The session that the person started, whose history all its subagents share. */
  readonly session: string
  /** The policy's agents whose grants all bind it. None for the person's own session. */
  readonly agents: readonly string[]
}

/** `own` is the policy's agent of its type, if there is one. */
export function callerOf(
  gate: Gate,
  id: string,
  parentId: string | undefined,
  own: string | undefined,
): Caller {
  const top = (session: string): Caller => ({ session, agents: gate.main === undefined ? [] : [gate.main] })
  if (parentId === undefined) return top(id)
  const noteOf = (agent: string): string => join(gate.root, LEDGERS_FOLDER, `${agent}.caller`)
  const parent: Caller = existsSync(noteOf(parentId))
    ? JSON.parse(readFileSync(noteOf(parentId), "utf8"))
    : top(parentId)
  // A child has its own grant if its caller declares it, and else no more than its caller.
  const inherited = parent.agents.filter(
    (name) => own === undefined || !(own in gate.grantOf(name).subagents),
  )
  const caller = {
    session: parent.session,
    agents: [...new Set([...(own === undefined ? [] : [own]), ...inherited])],
  }

  const [note, draft] = [noteOf(id), `${noteOf(id)}.${process.pid}`]
  mkdirSync(dirname(note), { recursive: true, mode: 0o700 })
  writeFileSync(draft, JSON.stringify(caller))
  renameSync(draft, note)
  return caller
}
