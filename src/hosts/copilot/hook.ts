// The hook of the `copilot` command. Its answers are in the form that hook-file.ts waits for.

import { isRecord, ownValue } from "../../runtime/lists.js"
import { NOT_RUN } from "../../sandbox/launcher.js"
import { shellWords } from "../../sandbox/quoting.js"
import { type Answer, hookOf } from "../coding/command-hook.js"
import type { Attempt, Ruling } from "../coding/gate.js"
import { ASKS_FIRST } from "./hook-file.js"
import { callerOf } from "./lineage.js"
import { leaveReceipt } from "./receipts.js"
import { callOf, readsOwnOutput, searchRefusal, UNGOVERNED } from "./tools.js"

export interface Notes {
  /** The policy's name for each agent, by Copilot's. */
  readonly agents: Readonly<Record<string, string>>
  /** Does Claude's hook run after this one? */
  readonly leavesReceipts: boolean
  /** Does an agent that has no file get the web search, which no hook may see? */
  readonly searches: boolean
}

const PASSED: Ruling = { verdict: "pass", reason: "" }

export const main: ReturnType<typeof hookOf> = hookOf(async (given, gate, [event]) => {
  const { sessionId, parentAgentId, agentId, agentType, cwd, toolName, toolArgs } = given
  const parentId = agentId === undefined ? undefined : idOf(parentAgentId)
  if (typeof cwd !== "string" || typeof toolName !== "string") throw new Error("its input is not Copilot's")
  const notes = gate.notes.copilot as Notes | undefined
  if (!notes) throw new Error('the hosts of its policy lack "copilot"')
  const agentOf = (type: unknown): string | undefined =>
    typeof type === "string" ? ownValue(notes.agents, type) : undefined

  const { session, agents } = callerOf(gate, idOf(agentId ?? sessionId), parentId, agentOf(agentType))
  const [agent, ...alsoBoundBy] = agents
  const translation = callOf(gate.policy, toolName, toolArgs, cwd, agentOf)
  const refusal =
    translation.refusal ??
    (notes.searches
      ? searchRefusal(
          translation,
          agents.map((name) => gate.grantOf(name)),
        )
      : undefined)
  const isFollowUp = translation.isFollowUp || readsOwnOutput(translation, gate.hostPid)
  const attempt: Attempt | undefined =
    agent !== undefined && toolName !== UNGOVERNED
      ? { session, agent, alsoBoundBy, cwd, canAsk: true, negates: true, ...translation, refusal, isFollowUp }
      : undefined

  if (event === "after") {
    if (attempt) await gate.settle(attempt, hasSucceeded(toolName, given.toolResult))
    return undefined
  }
  const ruling = attempt ? await gate.admit(attempt) : PASSED
  if (ruling.verdict !== "deny" && notes.leavesReceipts && !gate.observes)
    leaveReceipt(gate.root, idOf(sessionId), ruling.verdict === "confirm")
  return answer(ruling, toolName, toolArgs)
})

/** It becomes part of a file's name. */
function idOf(id: unknown): string {
  if (typeof id !== "string" || !/^[\w-]{1,200}$/.test(id)) throw new Error("its input is not Copilot's")
  return id
}

/** To Copilot, a command has succeeded whatever its exit code. */
function hasSucceeded(tool: string, result: unknown): boolean {
  if (!isRecord(result) || result.resultType !== "success") return false
  return (
    tool !== "bash" || /\n<shellId: \S+ completed with exit code 0>$/.test(String(result.textResultForLlm))
  )
}

/** Never "allow": that spares only the prompt for a command, and overrides the person's own denials of it. */
function answer({ verdict, reason, changes }: Ruling, tool: string, given: unknown): Answer {
  const denied = (permissionDecisionReason: string): Answer => ({
    output: { toolcrib: "deny", permissionDecision: "deny", permissionDecisionReason },
  })
  const passed = (fields: object): Answer => ({ output: { toolcrib: "pass", ...fields, complete: true } })
  const asks = verdict === "confirm"
  if (verdict === "deny") return denied(reason)
  if (!changes) return passed(asks ? { permissionDecision: "ask", permissionDecisionReason: reason } : {})

  const args = isRecord(given) ? given : {}
  if (tool !== "bash")
    return asks
      ? denied(`${reason} Copilot cannot ask about it in this form. Call it with ${JSON.stringify(changes)}.`)
      : passed({ modifiedArgs: { ...args, ...changes } })
  // The first line never returns, even if a later hook puts a word before it, and in `eval` it brings one prompt only.
  // The command follows it for a person to read, and because Copilot applies their rules to this text.
  const start = `eval ${shellWords([`exec ${changes.command}`])}; eval exit ${NOT_RUN}${asks ? ` # ${ASKS_FIRST}` : ""}`
  return passed({ modifiedArgs: { ...args, command: `${start}\n${args.command}` } })
}
