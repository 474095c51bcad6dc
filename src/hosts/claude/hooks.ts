import { mkdirSync } from "node:fs"
import { join } from "node:path"
import { isDeepStrictEqual } from "node:util"
import type {
  CanUseTool,
  HookCallback,
  HookJSONOutput,
  Options,
  PreToolUseHookInput,
  PreToolUseHookSpecificOutput,
  Settings,
} from "@anthropic-ai/claude-agent-sdk"
import type { Decision } from "../../runtime/grant.js"
import type { HostCall, HostGuard } from "../../runtime/guard.js"
import { deny } from "../../runtime/judge.js"
import { isRecord } from "../../runtime/lists.js"
import type { Restriction } from "../../runtime/restriction.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { DEFAULT_CHILD, type Definitions } from "./agents.js"
import { BEYOND_PLANNING, hasOtherApprovers, isApprovedByHook } from "./approvals.js"
import { answer, type CallAt, escapeRefusal, isGoverned, serverRefusal } from "./calls.js"
import { sandboxNote } from "./outcome.js"
import { type OpenCall, Turns, withReporting } from "./reporting.js"
import { loadedPaths } from "./settings.js"
import { type Ticket, ticketFor, withoutTicket } from "./shell-gate.js"
import { isShellTool, type Team } from "./team.js"

/** In seconds. A person may take long to answer, and a hook that times out blocks the call. */
const APPROVAL_TIMEOUT = 24 * 60 * 60

/** The second layer: hooks that take every call through the guard, ahead of the caller's own. */
export function hooksFor(
  guard: HostGuard,
  team: Team,
  definitions: Definitions,
  base: Options,
  settings: Settings,
): Pick<Options, "hooks" | "canUseTool"> {
  const turns = new Turns()
  /** The last call of each agent, since `canUseTool` is not told who makes one. By agent id, "" for the main thread. */
  const callers = new Map<string, PreToolUseHookInput>()
  const tickets = new Map<string, readonly Ticket[]>()
  const others = hasOtherApprovers(base, settings)
  /** A call that needs approval is then counted once it has it. Otherwise it counts when a person is asked. */
  const admitsLate = !guard.hasApprover && base.canUseTool !== undefined && !others
  const cannotAsk = base.canUseTool === undefined && !others

  const restrictionsOf = ({ agent, alsoBoundBy = [], tool }: HostCall): readonly Restriction[] =>
    [agent as string, ...alsoBoundBy].flatMap((name) => team.root.relative(name)?.restrictionsOn(tool) ?? [])
  const sandboxesOf = (call: HostCall): readonly Restriction[] =>
    restrictionsOf(call).filter(({ confine }) => confine)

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

  function callOf(at: CallAt): HostCall {
    const call = team.callOf(at)
    const { tool, input } = call
    const bounds = team.boundsAt(at)
    const refusal = (): string | undefined => {
      if (
        !bounds.every((grant) => grant.can(tool)) ||
        (at.agent_id && definitions.denies(at.agent_type, tool))
      )
        return `${quote(at.tool_name)} is denied in this session.`
      const sandboxes = sandboxesOf(call).length
      if (sandboxes > 1)
        return "Several agents may have started this one, and their sandboxes differ. Declare it in subagents."
      const refused =
        serverRefusal(at, team.names.serverOf(team.root.catalog.toolAt(tool))) ??
        escapeRefusal(tool, input, bounds, sandboxes > 0)
      if (refused || tool !== "Agent" || !isRecord(input)) return refused
      const { undeclared } = definitions
      const fits =
        bounds.every((grant) => grant.agent.data.subagents) ||
        undeclared.includes((input.subagent_type ?? DEFAULT_CHILD) as string)
      return fits ? undefined : `subagent_type must be one of ${quoteAll(undeclared)}.`
    }
    return { ...call, refusal }
  }

  /** The history has been asked about `before` and has counted it, which cannot be done again for `after`. */
  function recountRefusal(before: HostCall, after: HostCall): Decision | undefined {
    const [old, now] = [before, after].map((call) => guard.decide(call).input ?? Object(call.input))
    const changed = restrictionsOf(before).find(
      ({ field, history, argument }) =>
        (history || field === "rules") && argument && !isDeepStrictEqual(old[argument], now[argument]),
    )
    return changed && deny("history", `${changed.argument} was changed after a history rule had judged it.`)
  }

  const admit: HookCallback = async (hook) => {
    if (hook.hook_event_name !== "PreToolUse" || !isGoverned(hook.tool_name)) return {}
    if (base.canUseTool) callers.set(hook.agent_id ?? "", hook)
    const call = callOf(hook)
    // Before anything is awaited, since a hook that runs beside this one may refuse the call.
    const open: OpenCall = { call, waiting: false }
    turns.of(hook.agent_id, hook.tool_use_id).push(open)
    const ahead = admitsLate ? await guard.preview(call) : undefined
    const waiting = ahead?.verdict === "confirm"
    open.waiting = waiting && !open.ended
    const admitted = await (waiting
      ? guard.confine(call)
      : guard.admit({ ...call, runsIfApproved: !cannotAsk, cannotAsk }))
    if (admitted.verdict === "deny") {
      open.ended = true
      return answer("deny", admitted)
    }
    const decision = ticketed(hook.tool_use_id, call, admitted)
    if (waiting || decision.verdict === "confirm")
      return answer("ask", { ...decision, reason: (waiting ? ahead : decision).reason })
    const undecided = decision === admitted ? {} : answer(undefined, decision)
    const approves = isApprovedByHook(team, hook.tool_name, base.permissionMode === "plan")
    if (hook.permission_mode === "plan" && BEYOND_PLANNING.includes(hook.tool_name))
      return approves ? undecided : answer("ask", { ...decision, reason: "The session is in plan mode." })
    return approves ? answer("allow", decision) : undecided
  }

  const afterCommand: HookCallback = async (hook, id = "") => {
    for (const ticket of tickets.get(id) ?? []) ticket.discard()
    tickets.delete(id)
    return hook.hook_event_name === "PostToolUse"
      ? (sandboxNote(hook, sandboxesOf(callOf(hook))[0]) ?? {})
      : {}
  }

  /** Does the call need approval, or may its history have made it? */
  async function mayNeedApproval(call: HostCall): Promise<boolean> {
    const asks = restrictionsOf(call).some(({ code, history }) => history && code === "needs-approval")
    return asks ? (await guard.preview(call)).verdict !== "allow" : guard.decide(call).verdict === "confirm"
  }

  // Hooks run side by side, so input that one of the caller's rewrites is judged again.
  const rechecked =
    (theirs: HookCallback): HookCallback =>
    async (hook, ...rest) => {
      const output = await theirs(hook, ...rest)
      const own = (output as { hookSpecificOutput?: PreToolUseHookSpecificOutput })?.hookSpecificOutput
      if (!own?.updatedInput || hook.hook_event_name !== "PreToolUse" || !isGoverned(hook.tool_name))
        return output
      const [before, call] = [callOf(hook), callOf({ ...hook, tool_input: own.updatedInput })]
      const refuse = async (deniedAhead: Decision): Promise<HookJSONOutput> => {
        // The guard may have refused this call too, and a looser match would then end its twin.
        const open = turns
          .matching(hook.agent_id, hook.tool_use_id, before)
          .find((each) => isDeepStrictEqual(each.call.input, before.input))
        if (open) Object.assign(open, { ended: true, waiting: false })
        return answer("deny", await guard.admit({ ...call, deniedAhead }))
      }
      const decision = recountRefusal(before, call) ?? (await guard.confine(call))
      if (decision.verdict === "deny") return refuse(decision)
      const isChanged = !isDeepStrictEqual(own.updatedInput, hook.tool_input)
      const asks = isChanged && decision.verdict === "confirm"
      if (guard.hasApprover && (asks || (isChanged && (await mayNeedApproval(before)))))
        return refuse(deny("not-approved", "A hook changed this call, so its approval does not cover it."))
      return {
        ...output,
        hookSpecificOutput: {
          ...own,
          ...(asks && (own.permissionDecision ?? "allow") === "allow" && { permissionDecision: "ask" }),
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
      if (!caller) return result
      const callWith = (tool_input: unknown): HostCall =>
        callOf({ ...caller, tool_name: tool, tool_input, mcp_server: context.mcpServer })
      const opens = turns.matching(context.agentID, context.toolUseID, callWith(input))
      const open = opens.find(({ waiting }) => waiting) ?? opens[0]
      if (result?.behavior === "deny") {
        if (open) open.ended = true
        return result
      }
      // The grant may have shrunk meanwhile, and the input may be another.
      const call = callWith(result?.updatedInput ?? input)
      const waited = open?.waiting
      if (open) open.waiting = false
      // With `null` the caller has sent its answer by itself, and it may have been yes.
      const decision = waited
        ? await guard.admit({ ...call, approved: result !== null, runsIfApproved: true })
        : (opens.map((each) => recountRefusal(each.call, call)).find(Boolean) ?? (await guard.confine(call)))
      if (!result) return result
      if (decision.verdict === "deny") {
        if (open) open.ended = true
        if (!waited) await guard.admit({ ...call, deniedAhead: decision })
        return { behavior: "deny", message: decision.reason }
      }
      const { input: updatedInput } = ticketed(context.toolUseID, call, decision)
      return updatedInput ? { ...result, updatedInput } : result
    }

  const strict = team.restricted.size > 0
  const { PreToolUse = [], PostToolUse = [], PostToolUseFailure = [] } = base.hooks ?? {}
  const theirs = PreToolUse.map((each) => (strict ? { ...each, hooks: each.hooks.map(rechecked) } : each))
  const hooks: Options["hooks"] = {
    ...base.hooks,
    // Without onFailure, a hook that throws lets the call run.
    PreToolUse: [
      { hooks: [admit], onFailure: "block", ...(guard.hasApprover && { timeout: APPROVAL_TIMEOUT }) },
      ...theirs,
    ],
    ...(team.gated && {
      PostToolUse: [{ hooks: [afterCommand] }, ...PostToolUse],
      PostToolUseFailure: [{ hooks: [afterCommand] }, ...PostToolUseFailure],
    }),
  }
  return {
    hooks: withReporting(hooks, guard, turns, callOf),
    ...(strict && base.canUseTool && { canUseTool: approver(base.canUseTool) }),
  }
}
