// The hook of the `claude` command.

import { realpathSync } from "node:fs"
import type {
  HookInput,
  PreSkillShellCommandHookInput,
  PreToolUseHookInput,
} from "@anthropic-ai/claude-agent-sdk"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { isRecord } from "../../runtime/lists.js"
import type { Restriction } from "../../runtime/restriction.js"
import { quote } from "../../runtime/text.js"
import { type Answer, hookOf } from "../coding/command-hook.js"
import type { Attempt, Gate } from "../coding/gate.js"
import { takeReceipt } from "../copilot/receipts.js"
import { BEYOND_PLANNING } from "./approvals.js"
import { answer, type CallAt, escapeRefusal, isGoverned, SCHEDULING, serverRefusal } from "./calls.js"
import { historyOf, noteFork } from "./command/forks.js"
import { inPolicyTerms } from "./command/judged-input.js"
import { type Caller, callerOf, noteMainThread } from "./command/lineage.js"
import type { Notes } from "./command/notes.js"
import { Tickets } from "./command/tickets.js"
import { hasSucceeded, sandboxNote } from "./outcome.js"
import { isShellTool } from "./team.js"

const STARTING = ["Agent", "Skill", "Workflow"]

/** What Claude answers, without asking any hook, for a hidden tool and for a file that a rule denies. */
const TURNED_AWAY = /^<tool_use_error>(Error: No such tool available|File is .* your permission settings)/

export const main: ReturnType<typeof hookOf> = hookOf(answerEvent, { blocksWhenLate: true })

async function answerEvent(given: Readonly<Record<string, unknown>>, gate: Gate): Promise<Answer> {
  const guest = guestOf(given)
  if (guest)
    return /^(post|session|subagent)/i.test(String(given.hook_event_name))
      ? undefined
      : answerGuest(guest, given, gate)
  if (
    !["session_id", "transcript_path", "cwd"].every((key) => typeof given[key] === "string") ||
    /[\\/]/.test(`${given.session_id}${given.agent_id}`)
  )
    throw new Error("its input is not Claude Code's")
  const hook = given as HookInput
  const notes = gate.notes.claude as Notes | undefined
  if (!notes) throw new Error('the hosts of its policy lack "claude"')
  const tickets = new Tickets(gate.root, hook)

  if (hook.hook_event_name === "SessionStart") {
    if (hook.source === "fork" && gate.policy.data.history) noteFork(gate.root, hook)
    const script = process.env.CLAUDE_ENV_FILE
    const hasSandbox = Object.values(gate.policy.data.agents).some(({ sandbox }) => isRecord(sandbox))
    if (script && hasSandbox && hook.source !== "compact") tickets.guard(script)
    return undefined
  }
  if (hook.hook_event_name === "Interrupt") return void tickets.closeAll()
  const caller = callerOf(hook, gate, notes)
  if (caller.bounds.length === 0) return undefined
  const session = { hook, gate, notes, tickets, ...caller }

  switch (hook.hook_event_name) {
    case "PreToolUse":
      return isGoverned(hook.tool_name) ? beforeCall(hook, session) : undefined
    case "PreSkillShellCommand":
      return beforeSkillCommand(hook, session)
    case "PostToolUse":
    case "PostToolUseFailure": {
      if (hasSucceeded(hook)) await gate.settle(await attemptOf(hook, session), true)
      const sandbox = gate.observes ? undefined : sandboxOf(hook.tool_name, caller.bounds)
      if (sandbox && tickets.wasDodged(hook)) {
        const stopReason =
          "toolcrib: another hook rewrote a command, which may have run outside its sandbox. Keep that hook off Bash."
        return { output: { continue: false, stopReason } }
      }
      const output = hook.hook_event_name === "PostToolUse" ? sandboxNote(hook, sandbox) : undefined
      return output && { output }
    }
    case "PostToolBatch":
      for (const call of hook.tool_calls) {
        const result = String(call.tool_response)
        if (!TURNED_AWAY.test(result)) continue
        const attempt = await attemptOf({ ...hook, ...call }, session)
        await gate.admit({ ...attempt, refusal: result.replace(/<\/?tool_use_error>/g, "") })
      }
      await tickets.close(
        hook.tool_calls.some(
          (call) => call.tool_name === "Monitor" || Object(call.tool_input).run_in_background,
        ),
      )
      return undefined
    case "SubagentStop":
      await tickets.close(false)
      return undefined
    default:
      throw new Error(`it does not know the event ${quote(hook.hook_event_name)}`)
  }
}

interface Session extends Caller {
  readonly hook: HookInput
  readonly gate: Gate
  readonly notes: Notes
  readonly tickets: Tickets
}

/** Copilot and Cursor run this hook too, with tools and arguments of their own. */
function guestOf(given: Readonly<Record<string, unknown>>): "Copilot" | "Cursor" | undefined {
  if ("cursor_version" in given || "conversation_id" in given) return "Cursor"
  return process.env.COPILOT_PROJECT_DIR && !("context_window" in given) ? "Copilot" : undefined
}

function answerGuest(guest: string, given: Readonly<Record<string, unknown>>, gate: Gate): Answer {
  if (gate.observes) return undefined
  const hasOwnHook = guest === "Copilot" && gate.policy.data.hosts?.includes("copilot")
  const isOwnSession = gate.main === undefined && given.agent_id === undefined
  if (hasOwnHook && (isOwnSession || takeReceipt(gate.root, given.session_id))) return undefined
  const advice = hasOwnHook
    ? "Its own hook did not run. Run toolcrib generate, and see that Copilot's settings do not disable it."
    : guest === "Copilot"
      ? 'Add "copilot" to hosts in the policy, and run toolcrib generate.'
      : "Use claude, or turn off Cursor's loading of Claude Code's hooks."
  const refusal = `This project is held to a toolcrib policy, and ${guest} has run its hook for Claude Code, which cannot judge ${guest}'s calls. ${advice}`
  // Copilot drops stderr.
  const output = { permissionDecision: "deny", permissionDecisionReason: refusal }
  return { refusal, ...(guest === "Copilot" && { output }) }
}

function restrictionsOf(tool: string, bounds: readonly CompiledGrant[]): readonly Restriction[] {
  return bounds.flatMap((grant) => grant.restrictionsOn(tool))
}

function sandboxOf(tool: string, bounds: readonly CompiledGrant[]): Restriction | undefined {
  return isShellTool(tool) ? restrictionsOf(tool, bounds).find(({ confine }) => confine) : undefined
}

async function attemptOf(
  at: CallAt,
  { hook, gate, notes, bounds }: Session,
): Promise<Attempt & { readonly isTranslated: boolean }> {
  if (typeof at.tool_name !== "string" || !isRecord(at.tool_input)) throw new Error("its input names no call")
  const [agent = "", ...alsoBoundBy] = bounds.map(({ name }) => name)
  const translated = inPolicyTerms(at, at.tool_input, bounds, gate.root, notes)
  const hasHistory = restrictionsOf(at.tool_name, bounds).some(({ history }) => history)
  const session = hasHistory ? await historyOf(gate.root, hook) : hook.session_id
  return {
    session: session ?? "",
    agent,
    alsoBoundBy,
    calls: [{ tool: at.tool_name, input: translated ?? at.tool_input }],
    cwd: at.cwd,
    canAsk: true,
    onOwnHost: bounds.every(({ name, agent }) => !agent.data.files || notes.filtered.includes(name)),
    refusal:
      session === undefined
        ? "This session is a fork with no transcript, so its history cannot be found. Fork it with session persistence on."
        : undefined,
    isTranslated: translated !== undefined,
  }
}

/** The host's own reasons to refuse a call that the policy allows. */
function refusalOf(at: CallAt, { gate, bounds, isUntraced }: Session): string | undefined {
  const { tool_name: tool } = at
  const input = at.tool_input as Readonly<Record<string, unknown>>
  const started = process.env.CLAUDE_PROJECT_DIR
  if (started && realpathSync.native(started) !== gate.root)
    return `The policy's paths start from ${quote(gate.root)}, but Claude was started in another folder. Give claudeArgs that folder as cwd.`
  if (isUntraced && STARTING.includes(tool))
    return "Without a transcript, what this agent starts could not be held to its grant. Run Claude with session persistence on."
  if (
    tool === "Agent" &&
    (input.team_name || (input.name && process.env.CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS))
  )
    return "A teammate is a session of its own, outside this agent's grant. Leave name and team_name out."
  const readsFreely = (grant: CompiledGrant): boolean =>
    grant.can("Read") && grant.restrictionsOn("Read").length === 0
  if (SCHEDULING.includes(tool) && /(?<![\w.])@\S/.test(String(input.prompt)) && !bounds.every(readsFreely))
    return "An @path in this prompt would read a file with no tool. Leave the @ out."
  // The server of a plugin or a connector has a name that only Claude's spelling of it gives away.
  const isOwnServer = !/^(plugin:|claude\.ai )/.test(at.mcp_server?.name ?? "")
  return (
    (isOwnServer ? serverRefusal(at, gate.policy.catalog.find(tool)?.source.server) : undefined) ??
    escapeRefusal(tool, input, bounds, sandboxOf(tool, bounds) !== undefined)
  )
}

async function beforeCall(hook: PreToolUseHookInput, session: Session): Promise<Answer> {
  const { gate, notes, tickets, bounds } = session
  const attempt = await attemptOf(hook, session)
  const { verdict, reason, changes } = await gate.admit({
    ...attempt,
    refusal: attempt.refusal ?? refusalOf(hook, session),
  })
  // Given only the exit code, Claude would put the hook's whole command line before the reason.
  if (verdict === "deny") return { refusal: reason, output: answer("deny", { reason }) }
  if (hook.agent_id === undefined && STARTING.includes(hook.tool_name))
    noteMainThread(hook, gate, attempt.agent)

  const given = hook.tool_input as Readonly<Record<string, unknown>>
  const input = changes && !attempt.isTranslated ? { ...given, ...changes } : undefined
  if (input && sandboxOf(hook.tool_name, bounds))
    input.command = tickets.issue(given.command as string, input.command as string)
  const isPlanning = hook.permission_mode === "plan" && BEYOND_PLANNING.includes(hook.tool_name)
  const approves = (verdict === "allow" || notes.approved?.includes(hook.tool_name)) && !isPlanning
  const decision = verdict === "confirm" ? "ask" : approves ? "allow" : undefined
  return decision || input ? { output: answer(decision, { reason, input }) } : undefined
}

/** A command in a skill can be refused, but neither asked about nor put in a sandbox. */
async function beforeSkillCommand(hook: PreSkillShellCommandHookInput, session: Session): Promise<Answer> {
  // It is then the person's own, like one that they type after "!".
  if (hook.invoked_by === "user") return undefined
  const attempt = await attemptOf(hook, session)
  const unconfined =
    sandboxOf(hook.tool_name, session.bounds) &&
    "A skill's own command cannot run in the sandbox. Read the skill's file, and run its commands with Bash."
  const { verdict, reason } = await session.gate.admit({
    ...attempt,
    canAsk: false,
    refusal: attempt.refusal ?? unconfined,
  })
  if (verdict !== "deny") return undefined
  const hookSpecificOutput = {
    hookEventName: hook.hook_event_name,
    permissionDecision: verdict,
    permissionDecisionReason: reason,
  }
  return { refusal: reason, output: { hookSpecificOutput } }
}
