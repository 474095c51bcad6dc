import { isDeepStrictEqual } from "node:util"
import type {
  CanUseTool,
  HookCallback,
  HookJSONOutput,
  Options,
  PreToolUseHookInput,
} from "@anthropic-ai/claude-agent-sdk"
import type { Decision } from "../../runtime/grant.js"
import type { HostCall, HostGuard } from "../../runtime/guard.js"
import { isRecord } from "../../runtime/lists.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { DEFAULT_CHILD, type Definitions } from "./agents.js"
import { BEYOND_PLANNING, isApprovedByHook } from "./approvals.js"
import type { Team } from "./team.js"

/** Claude offers it only for `outputFormat`, and without it the run ends with no output. */
const UNGOVERNED = "StructuredOutput"
/** In seconds. A person may take long to answer, and a hook that times out blocks the call. */
const APPROVAL_TIMEOUT = 24 * 60 * 60

function answer(
  permissionDecision: "allow" | "ask" | "deny",
  { reason, input }: Pick<Decision, "reason" | "input">,
): HookJSONOutput {
  return {
    hookSpecificOutput: {
      hookEventName: "PreToolUse",
      permissionDecision,
      permissionDecisionReason: reason,
      updatedInput: input,
    },
  }
}

/** The second layer: hooks that take every call through the guard, ahead of the caller's own. */
export function hooksFor(
  guard: HostGuard,
  team: Team,
  definitions: Definitions,
  base: Options,
): Pick<Options, "hooks" | "canUseTool"> {
  /** The last call of each agent, since `canUseTool` is not told who makes one. By agent id, "" for the main thread. */
  const callers = new Map<string, PreToolUseHookInput>()
  const running = new Map<string, HostCall>()

  function callOf(hook: PreToolUseHookInput, name = hook.tool_name, input = hook.tool_input): HostCall {
    const tool = team.names.idOf(name)
    const bounds = hook.agent_id ? team.boundsOf(hook.agent_type) : [team.root]
    const [agent, ...alsoBoundBy] = bounds.map((grant) => grant.name)
    const refusal = (): string | undefined => {
      if (
        !bounds.every((grant) => grant.can(tool)) ||
        (hook.agent_id && definitions.denies(hook.agent_type, tool))
      )
        return `${quote(name)} is denied in this session.`
      // Servers a.b and a_b share their tools' names, and either may get the call.
      if (
        name === hook.tool_name &&
        hook.mcp_server?.name !== team.names.serverOf(team.root.catalog.toolAt(tool))
      )
        return `Another server than the registered one answers to ${quote(name)}.`
      if (tool !== "Agent" || !isRecord(input)) return undefined
      // No hook sees a remote agent, and a worktree copies every file to a path that no exception names.
      if (
        input.isolation &&
        !(input.isolation === "worktree" && bounds.every((grant) => grant.can("EnterWorktree")))
      )
        return "Start the agent without isolation."
      const { undeclared } = definitions
      const fits =
        bounds.every((grant) => grant.agent.data.subagents) ||
        undeclared.includes((input.subagent_type ?? DEFAULT_CHILD) as string)
      return fits ? undefined : `subagent_type must be one of ${quoteAll(undeclared)}.`
    }
    return { tool, input, agent, alsoBoundBy, cwd: hook.cwd, refusal, onOwnHost: true }
  }

  const admit: HookCallback = async (hook) => {
    if (hook.hook_event_name !== "PreToolUse" || hook.tool_name === UNGOVERNED) return {}
    if (base.canUseTool) callers.set(hook.agent_id ?? "", hook)
    const call = callOf(hook)
    const decision = await guard.admit(call)
    if (decision.verdict === "deny") return answer("deny", decision)
    running.set(hook.tool_use_id, call)
    if (decision.verdict === "confirm") return answer("ask", decision)
    const approves = isApprovedByHook(team, hook.tool_name, base.permissionMode === "plan")
    if (hook.permission_mode === "plan" && BEYOND_PLANNING.includes(hook.tool_name))
      return approves ? {} : answer("ask", { reason: "The session is in plan mode." })
    return approves ? answer("allow", decision) : {}
  }

  const settle: HookCallback = async (hook, id = "") => {
    const call = running.get(id)
    running.delete(id)
    if (call) await guard.settle(call, { ok: hook.hook_event_name === "PostToolUse" })
    return {}
  }

  // Hooks run side by side, so input that one of the caller's rewrites is judged again.
  const rechecked =
    (theirs: HookCallback): HookCallback =>
    async (hook, ...rest) => {
      const output = await theirs(hook, ...rest)
      const own = (output as { hookSpecificOutput?: { updatedInput?: unknown } })?.hookSpecificOutput
      if (!own?.updatedInput || hook.hook_event_name !== "PreToolUse" || hook.tool_name === UNGOVERNED)
        return output
      const decision = guard.decide(callOf(hook, hook.tool_name, own.updatedInput))
      if (decision.verdict === "deny") return answer("deny", decision)
      if (
        decision.verdict === "confirm" &&
        guard.hasApprover &&
        !isDeepStrictEqual(own.updatedInput, hook.tool_input)
      )
        return answer("deny", { reason: "A hook changed this call, so its approval does not cover it." })
      return {
        ...output,
        hookSpecificOutput: { ...own, updatedInput: decision.input ?? own.updatedInput },
      } as HookJSONOutput
    }

  const approver =
    (ask: CanUseTool): CanUseTool =>
    async (tool, input, context) => {
      const result = await ask(tool, input, context)
      const caller = callers.get(context.agentID ?? "")
      if (result?.behavior !== "allow" || !caller) return result
      // The grant may have shrunk meanwhile, and the input may be another.
      const decision = guard.decide(callOf(caller, tool, result.updatedInput ?? input))
      if (decision.verdict === "deny") return { behavior: "deny", message: decision.reason }
      return decision.input ? { ...result, updatedInput: decision.input } : result
    }

  const strict = team.restricted.size > 0
  const { PreToolUse = [], PostToolUse = [], PostToolUseFailure = [] } = base.hooks ?? {}
  const theirs = PreToolUse.map((each) => (strict ? { ...each, hooks: each.hooks.map(rechecked) } : each))
  return {
    hooks: {
      ...base.hooks,
      // Without onFailure, a hook that throws lets the call run.
      PreToolUse: [
        { hooks: [admit], onFailure: "block", ...(guard.hasApprover && { timeout: APPROVAL_TIMEOUT }) },
        ...theirs,
      ],
      PostToolUse: [{ hooks: [settle] }, ...PostToolUse],
      PostToolUseFailure: [{ hooks: [settle] }, ...PostToolUseFailure],
    },
    ...(strict && base.canUseTool && { canUseTool: approver(base.canUseTool) }),
  }
}
