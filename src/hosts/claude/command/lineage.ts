// Claude does not tell a hook who started a subagent, but 2.1.358 writes it in a file beside the transcript.

import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import type { BaseHookInput } from "@anthropic-ai/claude-agent-sdk"
import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import { LEDGERS_FOLDER } from "../../../sinks/project-log.js"
import type { Gate } from "../../coding/gate.js"
import { canStartUndeclared } from "../calls.js"
import { agentOfType, type Notes } from "./notes.js"

interface Start {
  readonly agentType?: string
  readonly parentAgentId?: string
}

export interface Caller {
  /** The grants that all bind it, its own first. None for the person's own session and what that starts. */
  readonly bounds: readonly CompiledGrant[]
  /** Could a child that it starts be taken for one of the person's own? */
  readonly isUntraced?: boolean
}

export function callerOf(hook: BaseHookInput, gate: Gate, notes: Notes): Caller {
  const named = (name: string | undefined): CompiledGrant[] =>
    name === undefined ? [] : [gate.grantOf(name)]
  const ofType = (type: unknown): CompiledGrant[] => named(agentOfType(notes, type))
  if (hook.agent_id === undefined) return { bounds: named(agentOfType(notes, hook.agent_type) ?? gate.main) }

  const folder = join(hook.transcript_path.replace(/\.jsonl$/, ""), "subagents")
  const main = named(mainThreadOf(hook, gate))
  /** A child has its own grant if its caller declares it, and else no more than its caller. */
  const below = (callers: readonly CompiledGrant[], type: unknown): CompiledGrant[] => {
    const own = ofType(type)
    const declares = (caller: CompiledGrant): boolean =>
      caller.can("Agent") && own.some(({ name }) => name in caller.subagents)
    return [...new Set([...own, ...callers.filter((caller) => !declares(caller))])]
  }
  const traced = (id: string | undefined): readonly CompiledGrant[] | undefined => {
    if (id === undefined) return main
    const start = startIn(join(folder, `agent-${id}.meta.json`))
    const callers = start && traced(start.parentAgentId)
    return callers && below(callers, id === hook.agent_id ? hook.agent_type : start.agentType)
  }
  const bounds = traced(hook.agent_id)
  if (bounds) return { bounds }

  // Anybody who could have started it binds it.
  const team = main.flatMap((grant) => grant.agent.tree.flatMap((name) => grant.relative(name) ?? []))
  const own = ofType(hook.agent_type)
  const files = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".meta.json")) : []
  const started = files.flatMap((name) => ofType(startIn(join(folder, name))?.agentType))
  const isDeclared = team.slice(1).some(({ name }) => name === own[0]?.name)
  const open = isDeclared ? [] : [...team, ...started].filter(canStartUndeclared)
  const callers = isDeclared || open.length > 0 ? open : main
  return { bounds: below(callers, hook.agent_type), isUntraced: main.length === 0 }
}

function startIn(file: string): Start | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"))
  } catch {
    // It is missing, or Claude is writing it.
    return undefined
  }
}

const markOf = ({ root }: Gate, { session_id }: BaseHookInput): string =>
  join(root, LEDGERS_FOLDER, `${session_id}.agent`)

/** For when the main thread starts a child. Its calls do not say which agent the person named with `--agent`. */
export function noteMainThread(hook: BaseHookInput, gate: Gate, agent: string): void {
  if (mainThreadOf(hook, gate) === agent) return
  mkdirSync(join(gate.root, LEDGERS_FOLDER), { recursive: true, mode: 0o700 })
  writeFileSync(markOf(gate, hook), agent)
}

function mainThreadOf(hook: BaseHookInput, gate: Gate): string | undefined {
  return existsSync(markOf(gate, hook)) ? readFileSync(markOf(gate, hook), "utf8") : gate.main
}
