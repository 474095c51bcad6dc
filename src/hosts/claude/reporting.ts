import type { HookCallback, Options } from "@anthropic-ai/claude-agent-sdk"
import type { HostCall, HostGuard } from "../../runtime/guard.js"
import { type CallAt, isGoverned } from "./calls.js"
import { hasSucceeded } from "./outcome.js"

/** A call that the first hook has seen. */
export interface OpenCall {
  call: HostCall
  /** It waits for `canUseTool`, and the guard has neither counted nor reported it. */
  waiting: boolean
  ended?: true
}

/** The calls of each agent's present turn. Some providers repeat ids, so one id may stand for several. */
export class Turns {
  readonly #calls = new Map<string, Map<string, OpenCall[]>>()

  of(agent: string | undefined, id: string): OpenCall[] {
    const calls = this.#calls.get(agent ?? "") ?? new Map<string, OpenCall[]>()
    this.#calls.set(agent ?? "", calls.set(id, calls.get(id) ?? []))
    return calls.get(id) as OpenCall[]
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
    const open = turns.of(hook.agent_id, id).find(({ ended }) => !ended)
    if (!open) return {}
    open.ended = true
    // A hook of the machine's managed settings has approved it.
    if (open.waiting) await guard.admit({ ...open.call, approved: true })
    open.waiting = false
    await guard.settle(open.call, { ok: hasSucceeded(hook) })
    return {}
  }

  // Only this hook hears of a call of a hidden tool, or of one that Claude refused before anybody was asked.
  const close: HookCallback = async (hook) => {
    if (hook.hook_event_name !== "PostToolBatch") return {}
    for (const { tool_name, tool_input, tool_use_id } of hook.tool_calls) {
      const open = turns.of(hook.agent_id, tool_use_id).shift()
      if (open?.waiting) await guard.admit({ ...open.call, declined: true })
      if (open || !isGoverned(tool_name)) continue
      const refusal = (): string => "Claude did not offer this tool, or did not accept its input."
      await guard.admit({ ...callOf({ ...hook, tool_name, tool_input }), refusal })
    }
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
