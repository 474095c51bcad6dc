// Gemini CLI's BeforeModel, BeforeTool and AfterTool hook.

import { isRecord } from "../../runtime/lists.js"
import { shellWords } from "../../sandbox/quoting.js"
import { type BuiltIn, hostArguments } from "../coding/built-ins.js"
import { type Answer, hookOf } from "../coding/command-hook.js"
import { builtInCall, isOnOwnNotes, serverCall } from "./calls.js"
import { linkRefusal } from "./links.js"
import { BUILT_INS, SHELL } from "./names.js"
import { stamped } from "./stamp.js"
import { ASKS_VARIABLE } from "./variables.js"

/** To Gemini, "allow" is no objection: its policy files still decide. */
const NO_OBJECTION = { output: { decision: "allow" } }

export const main = hookOf(async (event, gate) => {
  if (event.hook_event_name === "BeforeModel") {
    const why = (await import("./skipped-hook.js")).whySkipped(gate.root, `${gate.hostPid}`)
    // For this event, an "allow" would replace the denial of another hook.
    return why ? stop(`toolcrib cannot hold this session: ${why}.`) : undefined
  }
  const agent = gate.main
  if (agent === undefined) return NO_OBJECTION
  const { tool_name: name, tool_input: given, mcp_context: context, session_id: session, cwd } = event
  if (typeof name !== "string" || typeof session !== "string" || typeof cwd !== "string" || !isRecord(given))
    throw new Error("its input is not a call of Gemini CLI")

  const grant = gate.grantOf(agent)
  const isBuiltIn = context === undefined
  const { input, ...translation } = isBuiltIn
    ? builtInCall(grant, name, given, cwd)
    : serverCall(grant, name, given, context)
  const isFollowUp = translation.isFollowUp || isOnOwnNotes(name, input, session, event.transcript_path)
  const call = { ...translation, isFollowUp }
  if (event.hook_event_name === "AfterTool") {
    await gate.settle({ session, agent, ...call }, succeeded(name, event.tool_response))
    return NO_OBJECTION
  }

  // Its searches leave no file out for us, so the call is not `onOwnHost`.
  const { verdict, reason, changes } = await gate.admit({
    session,
    agent,
    cwd,
    canAsk: canAsk(name, context),
    ...call,
    refusal: call.refusal ?? linkRefusal(grant, name, call, gate.root),
  })
  if (verdict === "deny") return { refusal: reason }
  if (gate.observes) return NO_OBJECTION

  const changed = {
    ...input,
    ...(isBuiltIn ? hostArguments(BUILT_INS[name] as BuiltIn, changes ?? {}) : changes),
  }
  // The user's rules on commands must still see the one that is now inside the sandbox's.
  if (name === SHELL && changed.command !== input.command)
    changed.command = `false && bash -c ${shellWords([String(input.command)])}; ${changed.command}`
  const tool_input = isBuiltIn ? stamped(name, changed, cwd) : changes && changed
  const decision = verdict === "confirm" ? { decision: "ask", systemMessage: reason } : NO_OBJECTION.output
  return { output: { ...decision, hookSpecificOutput: { tool_input } } }
})

/** An editor is shown no reason of a hook, so the reason also takes the place of the model's reply. */
function stop(reason: string): Answer {
  const llm_response = { candidates: [{ content: { role: "model", parts: [reason] }, finishReason: "STOP" }] }
  return { refusal: reason, output: { decision: "deny", reason, hookSpecificOutput: { llm_response } } }
}

function canAsk(name: string, context: unknown): boolean {
  const trusted: readonly unknown[] | null = JSON.parse(process.env[ASKS_VARIABLE] || "null")
  // Gemini activates its own skills unasked.
  if (!trusted || name === "activate_skill") return false
  return !(isRecord(context) && trusted.includes(context.server_name))
}

function succeeded(name: string, response: unknown): boolean {
  if (!isRecord(response) || response.error) return false
  const unfinished = /^(Exit Code|Signal): |^Command (was|moved|is running|injection)/m
  return name !== SHELL || !unfinished.test(String(response.llmContent))
}
