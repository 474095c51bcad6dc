import type { HookCallback, Options } from "@anthropic-ai/claude-agent-sdk"
import type { HostCall, HostGuard } from "../../runtime/guard.js"
import { bareDefinition } from "./agents.js"
import { approvedInAdvance } from "./approvals.js"
import { type CallAt, isGoverned } from "./calls.js"
import { type OpenCall, Turns, withReporting } from "./reporting.js"
import type { Team } from "./team.js"

/** The caller's own options, with the granted tools approved in advance and hooks that only report. */
export function observingOptions(guard: HostGuard, team: Team, base: Options): Options {
  const turns = new Turns()
  const callOf = (at: CallAt): HostCall => team.callOf(at)
  const report: HookCallback = async (hook) => {
    if (hook.hook_event_name !== "PreToolUse" || !isGoverned(hook.tool_name)) return {}
    const call = callOf(hook)
    const open: OpenCall = { call, waiting: false }
    turns.of(hook.agent_id, hook.tool_use_id).push(open)
    // The guard may be one of a function, whose policy has since begun to enforce.
    const { verdict, reason } = await guard.admit({ ...call, cannotAsk: true })
    if (verdict === "allow") return {}
    open.ended = true
    return { decision: "block", reason }
  }
  const declared = [...team.declared.keys()].map((name) => [name, bareDefinition(name)])
  const hooks = withReporting(base.hooks, guard, turns, callOf)
  return {
    ...base,
    ...(declared.length > 0 && { agents: { ...Object.fromEntries(declared), ...base.agents } }),
    allowedTools: [...approvedInAdvance(team, base.permissionMode === "plan"), ...(base.allowedTools ?? [])],
    hooks: { ...hooks, PreToolUse: [{ hooks: [report] }, ...(hooks.PreToolUse ?? [])] },
  }
}
