import type { CanUseTool, HookCallback, HookJSONOutput, Options } from "@anthropic-ai/claude-agent-sdk"
import type { Decision, Grant } from "../../runtime/grant.js"
import { isRecord } from "../../runtime/lists.js"
import { quoteAll } from "../../runtime/text.js"
import { DEFAULT_CHILD } from "./agents.js"
import { approvedByHook } from "./approvals.js"
import { dataOf, type Team } from "./team.js"

function answer(
  permissionDecision: "allow" | "ask" | "deny",
  permissionDecisionReason: string,
): HookJSONOutput {
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason } }
}

/** The second layer: a hook that asks the calling agent's grant about every call, ahead of the caller's hooks. */
export function guard(
  team: Team,
  undeclared: readonly string[],
  base: Options,
): Pick<Options, "hooks" | "canUseTool"> {
  const hooked = approvedByHook(team)
  /** Who made each call that may come to `canUseTool`, which is not told. By agent id, "" for the main thread. */
  const callers = new Map<string, { readonly grants: readonly Grant[]; readonly cwd: string }>()

  function judge(grants: readonly Grant[], tool: string, input: unknown, cwd: string): Decision {
    const decisions = grants.map((grant): Decision => {
      const decision = grant.decide(tool, input, { cwd })
      if (tool !== "Agent" || decision.verdict === "deny" || !isRecord(input)) return decision
      // No hook sees a remote agent, and a worktree copies every file to a path that no exception names.
      if (input.isolation && !(input.isolation === "worktree" && grant.can("EnterWorktree")))
        return { verdict: "deny", reason: "Start the agent without isolation." }
      if (dataOf(grant).subagents || undeclared.includes((input.subagent_type ?? DEFAULT_CHILD) as string))
        return decision
      return { verdict: "deny", reason: `subagent_type must be one of ${quoteAll(undeclared)}.` }
    })
    const first = (verdict: string): Decision | undefined =>
      decisions.find((each) => each.verdict === verdict)
    return first("deny") ?? first("confirm") ?? (decisions[0] as Decision)
  }

  const check: HookCallback = async (call) => {
    // Claude offers StructuredOutput only for `outputFormat`, and without it the run ends with no output.
    if (call.hook_event_name !== "PreToolUse" || call.tool_name === "StructuredOutput") return {}
    const grants = call.agent_id ? team.boundsOf(call.agent_type) : [team.root]
    if (base.canUseTool) callers.set(call.agent_id ?? "", { grants, cwd: call.cwd })
    const { verdict, reason } = judge(grants, call.tool_name, call.tool_input, call.cwd)
    if (verdict !== "allow") return answer(verdict === "deny" ? "deny" : "ask", reason)
    return hooked.has(call.tool_name) ? answer("allow", reason) : {}
  }

  // Hooks run side by side, so input that one of the caller's rewrites is judged again.
  const rechecked =
    (hook: HookCallback): HookCallback =>
    async (call, ...rest) => {
      const output = await hook(call, ...rest)
      const { updatedInput } =
        (output as { hookSpecificOutput?: { updatedInput?: unknown } })?.hookSpecificOutput ?? {}
      if (!updatedInput || call.hook_event_name !== "PreToolUse" || call.tool_name === "StructuredOutput")
        return output
      const grants = call.agent_id ? team.boundsOf(call.agent_type) : [team.root]
      const { verdict, reason } = judge(grants, call.tool_name, updatedInput, call.cwd)
      return verdict === "deny" ? answer("deny", reason) : output
    }

  const approver =
    (ask: CanUseTool): CanUseTool =>
    async (tool, input, context) => {
      const result = await ask(tool, input, context)
      const caller = callers.get(context.agentID ?? "")
      if (result?.behavior !== "allow" || !result.updatedInput || !caller) return result
      const { verdict, reason } = judge(caller.grants, tool, result.updatedInput, caller.cwd)
      return verdict === "deny" ? { behavior: "deny", message: reason } : result
    }

  const strict = team.hookedField() !== undefined
  const theirs = (base.hooks?.PreToolUse ?? []).map((each) =>
    strict ? { ...each, hooks: each.hooks.map(rechecked) } : each,
  )
  return {
    // Without onFailure, a hook that throws lets the call run.
    hooks: { ...base.hooks, PreToolUse: [{ hooks: [check], onFailure: "block" }, ...theirs] },
    ...(strict && base.canUseTool && { canUseTool: approver(base.canUseTool) }),
  }
}
