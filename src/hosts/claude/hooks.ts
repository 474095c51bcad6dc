import { mkdirSync } from "node:fs"
import { join } from "node:path"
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
import type { Restriction } from "../../runtime/restriction.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { DEFAULT_CHILD, type Definitions } from "./agents.js"
import { BEYOND_PLANNING, isApprovedByHook } from "./approvals.js"
import { loadedPaths } from "./settings.js"
import { type Ticket, ticketFor, withoutTicket } from "./shell-gate.js"
import { isShellTool, type Team } from "./team.js"

/** Claude offers it only for `outputFormat`, and without it the run ends with no output. */
const UNGOVERNED = "StructuredOutput"
/** In seconds. A person may take long to answer, and a hook that times out blocks the call. */
const APPROVAL_TIMEOUT = 24 * 60 * 60
/** What programs say of a thing that the sandbox stops. */
const STOPPED =
  /Read-only file system|Permission denied|Operation not permitted|resource busy|\bE(ROFS|ACCES)\b/

function answer(
  permissionDecision: "allow" | "ask" | "deny" | undefined,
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
  const tickets = new Map<string, readonly Ticket[]>()

  const sandboxesOf = ({ agent, alsoBoundBy = [], tool }: HostCall): readonly Restriction[] =>
    [agent as string, ...alsoBoundBy].flatMap(
      (name) =>
        team.root.agent.policy.grants[name]?.restrictionsOn(tool).filter(({ confine }) => confine) ?? [],
    )

  /** Gives a command that may run its ticket for the gate. */
  function ticketed(id: string, { tool, input, cwd = "" }: HostCall, decision: Decision): Decision {
    if (!team.gated || !isShellTool(tool) || !isRecord(input) || typeof input.command !== "string")
      return decision
    const { command = input.command } = decision.input ?? {}
    const confined = command === input.command ? undefined : (command as string)
    // Claude would load settings that a command put there at once, and only what exists can be kept read-only.
    if (confined && base.settingSources?.some((source) => source !== "user"))
      mkdirSync(join(cwd, ".claude"), { recursive: true })
    const ticket = ticketFor(input.command, confined, loadedPaths(base))
    tickets.set(id, [...(tickets.get(id) ?? []), ticket])
    return { ...decision, input: { ...input, ...decision.input, command: ticket.command } }
  }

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
      const sandboxes = team.gated ? sandboxesOf(call).length : 0
      if (sandboxes > 1)
        return "Several agents may have started this one, and their sandboxes differ. Declare it in subagents."
      if (sandboxes > 0 && isRecord(input) && input.ws != null)
        return "A WebSocket would be outside the sandbox. Leave ws out."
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
    const call: HostCall = { tool, input, agent, alsoBoundBy, cwd: hook.cwd, refusal, onOwnHost: true }
    return call
  }

  const admit: HookCallback = async (hook) => {
    if (hook.hook_event_name !== "PreToolUse" || hook.tool_name === UNGOVERNED) return {}
    if (base.canUseTool) callers.set(hook.agent_id ?? "", hook)
    const call = callOf(hook)
    const admitted = await guard.admit(call)
    if (admitted.verdict === "deny") return answer("deny", admitted)
    const decision = ticketed(hook.tool_use_id, call, admitted)
    running.set(hook.tool_use_id, call)
    if (decision.verdict === "confirm") return answer("ask", decision)
    const undecided = decision === admitted ? {} : answer(undefined, decision)
    const approves = isApprovedByHook(team, hook.tool_name, base.permissionMode === "plan")
    if (hook.permission_mode === "plan" && BEYOND_PLANNING.includes(hook.tool_name))
      return approves ? undecided : answer("ask", { ...decision, reason: "The session is in plan mode." })
    return approves ? answer("allow", decision) : undecided
  }

  const settle: HookCallback = async (hook, id = "") => {
    const call = running.get(id)
    running.delete(id)
    for (const ticket of tickets.get(id) ?? []) ticket.discard()
    tickets.delete(id)
    if (call) await guard.settle(call, { ok: hook.hook_event_name === "PostToolUse" })
    // The sandbox itself speaks only after a command that failed.
    const [sandbox] = call && team.gated ? sandboxesOf(call) : []
    if (
      !sandbox ||
      hook.hook_event_name !== "PostToolUse" ||
      !STOPPED.test(JSON.stringify(hook.tool_response))
    )
      return {}
    const additionalContext = `The command ran ${sandbox.description}.`
    return { hookSpecificOutput: { hookEventName: "PostToolUse", additionalContext } }
  }

  // Hooks run side by side, so input that one of the caller's rewrites is judged again.
  const rechecked =
    (theirs: HookCallback): HookCallback =>
    async (hook, ...rest) => {
      const output = await theirs(hook, ...rest)
      const own = (output as { hookSpecificOutput?: { updatedInput?: unknown } })?.hookSpecificOutput
      if (!own?.updatedInput || hook.hook_event_name !== "PreToolUse" || hook.tool_name === UNGOVERNED)
        return output
      const call = callOf(hook, hook.tool_name, own.updatedInput)
      const decision = await guard.confine(call)
      if (decision.verdict === "deny") return answer("deny", decision)
      if (
        decision.verdict === "confirm" &&
        guard.hasApprover &&
        !isDeepStrictEqual(own.updatedInput, hook.tool_input)
      )
        return answer("deny", { reason: "A hook changed this call, so its approval does not cover it." })
      return {
        ...output,
        hookSpecificOutput: {
          ...own,
          updatedInput: ticketed(hook.tool_use_id, call, decision).input ?? own.updatedInput,
        },
      } as HookJSONOutput
    }

  const approver =
    (ask: CanUseTool): CanUseTool =>
    async (tool, given, context) => {
      const input = team.gated && isShellTool(tool) ? withoutTicket(given) : given
      const result = await ask(tool, input, context)
      const caller = callers.get(context.agentID ?? "")
      if (result?.behavior !== "allow" || !caller) return result
      // The grant may have shrunk meanwhile, and the input may be another.
      const call = callOf(caller, tool, result.updatedInput ?? input)
      const decision = await guard.confine(call)
      if (decision.verdict === "deny") return { behavior: "deny", message: decision.reason }
      const { input: updatedInput } = ticketed(context.toolUseID, call, decision)
      return updatedInput ? { ...result, updatedInput } : result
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
