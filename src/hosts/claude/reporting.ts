import { isDeepStrictEqual } from "node:util"
import type { HookCallback, Options } from "@anthropic-ai/claude-agent-sdk"
import type { HostCall, HostGuard } from "../../runtime/guard.js"
import { type CallAt, isGoverned } from "./calls.js"
import { hasSucceeded } from "./outcome.js"

/** A call that the first hook has seen. */
export interface OpenCall {
  call: HostCall
  /** It waits for `canUseTool`, and the guard has neither counted nor reported it. */
  waiting: boolean
  /** It has run, or was refused. */
  ended?: true
  /** A call that could not be told from this one has failed. */
  twinFailed?: true
}

/** From the closest likeness to the loosest. Input may have been rewritten since the first hook saw it. */
const LIKENESSES: readonly ((seen: HostCall, told: HostCall) => boolean)[] = [
  (seen, told) => seen.tool === told.tool && isDeepStrictEqual(seen.input, told.input),
  (seen, told) => seen.tool === told.tool,
]

/** The calls of each agent's present turn. Some providers repeat ids, so one id may stand for several. */
export class Turns {
  readonly #calls = new Map<string, Map<string, OpenCall[]>>()

  of(agent: string | undefined, id: string): OpenCall[] {
    const calls = this.#calls.get(agent ?? "") ?? new Map<string, OpenCall[]>()
    this.#calls.set(agent ?? "", calls.set(id, calls.get(id) ?? []))
    return calls.get(id) as OpenCall[]
  }

  /** Those that have not ended, and that `call` may be. */
  matching(agent: string | undefined, id: string, call: HostCall): OpenCall[] {
    const running = this.of(agent, id).filter(({ ended }) => !ended)
    const matches = LIKENESSES.map((isLike) => running.filter((open) => isLike(open.call, call)))
    return matches.find(({ length }) => length > 0) ?? []
  }

  close(agent: string | undefined): void {
    this.#calls.delete(agent ?? "")
  }
}

/** The caller's hooks, and those that tell the guard how each call ended. */
export function withReporting(
  hooks: Options["hooks"] = {},
  guard: HostGuard,
  turns: Turns,
  callOf: (at: CallAt) => HostCall,
): NonNullable<Options["hooks"]> {
  const settle: HookCallback = async (hook, id = "") => {
    if (hook.hook_event_name !== "PostToolUse" && hook.hook_event_name !== "PostToolUseFailure") return {}
    const matches = turns.matching(hook.agent_id, id, callOf(hook))
    const open = matches.find(({ waiting }) => !waiting) ?? matches[0]
    if (!open) return {}
    open.ended = true
    // Twins succeed together or not at all, so the last of them to end speaks for all.
    const twins = matches.filter((each) => each !== open)
    const ok = hasSucceeded(hook) && !open.twinFailed
    for (const twin of ok ? [] : twins) twin.twinFailed = true
    // A hook of the machine's managed settings has approved it.
    if (open.waiting) await guard.admit({ ...open.call, approved: true })
    open.waiting = false
    await guard.settle(open.call, { ok: ok && twins.length === 0 })
    return {}
  }

  // Only this hook hears of a call of a hidden tool, or of one that Claude refused before anybody was asked.
  const close: HookCallback = async (hook) => {
    if (hook.hook_event_name !== "PostToolBatch") return {}
    const told = hook.tool_calls
      .filter(({ tool_name }) => isGoverned(tool_name))
      .map((each) => ({ id: each.tool_use_id, call: callOf({ ...hook, ...each }) }))
    const unseen = new Set(told)
    // The last round is for a tool that the model called by a former name.
    for (const isLike of [...LIKENESSES, () => true]) {
      for (const each of unseen) {
        const opens = turns.of(hook.agent_id, each.id)
        const at = opens.findIndex((open) => isLike(open.call, each.call))
        if (at < 0) continue
        unseen.delete(each)
        const [open] = opens.splice(at, 1)
        if (open?.waiting) await guard.admit({ ...open.call, declined: true })
      }
    }
    const refusal = (): string => "Claude did not offer this tool, or did not accept its input."
    for (const { call } of unseen) await guard.admit({ ...call, refusal })
    turns.close(hook.agent_id)
    return {}
  }

  const { PostToolUse = [], PostToolUseFailure = [], PostToolBatch = [] } = hooks
  return {
    ...hooks,
    PostToolUse: [{ hooks: [settle] }, ...PostToolUse],
    PostToolUseFailure: [{ hooks: [settle] }, ...PostToolUseFailure],
    PostToolBatch: [{ hooks: [close] }, ...PostToolBatch],
  }
}
