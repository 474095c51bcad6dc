import type {
  CanUseTool,
  HookCallback,
  HookJSONOutput,
  Options,
  PreToolUseHookInput,
} from "@anthropic-ai/claude-agent-sdk"
import type { Decision } from "../../runtime/grant.js"
import { isRecord } from "../../runtime/lists.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { DEFAULT_CHILD, type Lineup } from "./agents.js"
import { approvedByHook, BEYOND_PLANNING, writes } from "./approvals.js"
import { dataOf, type Team } from "./team.js"

function answer(
  permissionDecision: "allow" | "ask" | "deny",
  permissionDecisionReason: string,
  updatedInput?: Decision["input"],
): HookJSONOutput {
  return {
    hookSpecificOutput: {
      hookEventName: "PreToolUse",
      permissionDecision,
      permissionDecisionReason,
      updatedInput,
    },
  }
}

/** The second layer: a hook that asks the calling agent's grant about every call, ahead of the caller's hooks. */
export function guard(
  team: Team,
  { undeclared, denies }: Lineup,
  base: Options,
): Pick<Options, "hooks" | "canUseTool"> {
  const hooked = approvedByHook(team, base.permissionMode === "plan")
  /** The last call of each agent, since `canUseTool` is not told who makes one. By agent id, "" for the main thread. */
  const callers = new Map<string, PreToolUseHookInput>()

  function judge(call: PreToolUseHookInput, name: string, input: unknown): Decision {
    const tool = team.names.idOf(name)
    const grants = call.agent_id ? team.boundsOf(call.agent_type) : [team.root]
    const decisions = grants.map((grant): Decision => {
      const decision = grant.decide(tool, input, { cwd: call.cwd })
      if (decision.verdict === "deny") return decision
      if (call.agent_id && denies(call.agent_type, tool))
        return { verdict: "deny", reason: `${quote(name)} is denied to this agent.` }
      // Servers a.b and a_b share their tools' names, and either may get the call.
      if (name === call.tool_name && call.mcp_server?.name !== team.names.serverOf(tool))
        return {
          verdict: "deny",
          reason: `Another server than the registered one answers to ${quote(name)}.`,
        }
      if (tool !== "Agent" || !isRecord(input)) return decision
      // No hook sees a remote agent, and a worktree copies every file to a path that no exception names.
      if (input.isolation && !(input.isolation === "worktree" && grant.can("EnterWorktree")))
        return { verdict: "deny", reason: "Start the agent without isolation." }
      if (dataOf(grant).subagents || undeclared.includes((input.subagent_type ?? DEFAULT_CHILD) as string))
        return decision
      return { verdict: "deny", reason: `subagent_type must be one of ${quoteAll(undeclared)}.` }
    })
    const first = (verdict: string): Decision | undefined =>
      decisions.find((each) => each.verdict === verdict)
    const updatedInput = Object.assign({}, ...decisions.map((each) => each.input))
    return {
      ...(first("deny") ?? first("confirm") ?? (decisions[0] as Decision)),
      ...(decisions.some((each) => each.input) && { input: updatedInput }),
    }
  }

  const check: HookCallback = async (call) => {
    // Claude offers StructuredOutput only for `outputFormat`, and without it the run ends with no output.
    if (call.hook_event_name !== "PreToolUse" || call.tool_name === "StructuredOutput") return {}
    if (base.canUseTool) callers.set(call.agent_id ?? "", call)
    const { verdict, reason, input } = judge(call, call.tool_name, call.tool_input)
    if (verdict !== "allow") return answer(verdict === "deny" ? "deny" : "ask", reason, input)
    if (call.permission_mode === "plan" && BEYOND_PLANNING.includes(call.tool_name))
      return hooked.has(call.tool_name) ? {} : answer("ask", "The session is in plan mode.")
    return hooked.has(call.tool_name) ? answer("allow", reason, input) : {}
  }

  // Hooks run side by side, so input that one of the caller's rewrites is judged again.
  const rechecked =
    (hook: HookCallback): HookCallback =>
    async (call, ...rest) => {
      const output = await hook(call, ...rest)
      const own = (output as { hookSpecificOutput?: { updatedInput?: unknown } })?.hookSpecificOutput
      if (
        !own?.updatedInput ||
        call.hook_event_name !== "PreToolUse" ||
        call.tool_name === "StructuredOutput"
      )
        return output
      const { verdict, reason, input = own.updatedInput } = judge(call, call.tool_name, own.updatedInput)
      if (verdict === "deny") return answer("deny", reason)
      return { ...output, hookSpecificOutput: { ...own, updatedInput: input } } as HookJSONOutput
    }

  const approver =
    (ask: CanUseTool): CanUseTool =>
    async (tool, input, context) => {
      const result = await ask(tool, input, context)
      const caller = callers.get(context.agentID ?? "")
      if (result?.behavior !== "allow" || !result.updatedInput || !caller) return result
      const decision = judge(caller, tool, result.updatedInput)
      if (decision.verdict === "deny") return { behavior: "deny", message: decision.reason }
      return { ...result, updatedInput: decision.input ?? result.updatedInput }
    }

  const strict = team.hookedField() !== undefined || writes(team)
  const theirs = (base.hooks?.PreToolUse ?? []).map((each) =>
    strict ? { ...each, hooks: each.hooks.map(rechecked) } : each,
  )
  return {
    // Without onFailure, a hook that throws lets the call run.
    hooks: { ...base.hooks, PreToolUse: [{ hooks: [check], onFailure: "block" }, ...theirs] },
    ...(strict && base.canUseTool && { canUseTool: approver(base.canUseTool) }),
  }
}
