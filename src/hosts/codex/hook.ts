// Codex 0.177 takes a bare "allow" or an "ask" for a failure, so a call that may run gets no answer.

import { closeSync, openSync, readSync, writeFileSync } from "node:fs"
import { realPath } from "../../limits/fs/real-path.js"
import { isRecord } from "../../runtime/lists.js"
import { hostArguments, type Translation, translate } from "../coding/built-ins.js"
import { type Answer, hookOf } from "../coding/command-hook.js"
import { type Gate, isBounded } from "../coding/gate.js"
import { environmentOf, isRewritten, noiseOfShell } from "./noisy-shell.js"
import { relayed } from "./relay.js"
import { BUILT_INS, isSandboxed, mcpNames } from "./tools.js"

type Input = Readonly<Record<string, unknown>>

/** The hook's command line gives this descriptor to Codex. */
const ANSWERS = 3

async function answer(hook: Input, gate: Gate): Promise<Answer> {
  const { hook_event_name: hookEventName, tool_input: given } = hook
  const [name, cwd, agent] = [hook.tool_name, hook.cwd, gate.main]
  // A search for tools only shows them, and a recorded review runs nothing.
  if (agent === undefined || name === "tool_search" || hook.review_only === true) return undefined
  if (typeof name !== "string" || typeof cwd !== "string")
    throw new Error("its input names no tool or no folder")
  const say = (output: object): undefined =>
    void writeFileSync(ANSWERS, JSON.stringify({ hookSpecificOutput: { hookEventName, ...output } }))

  const grant = gate.grantOf(agent)
  const served = mcpNames(grant.catalog).find(name)
  const translation: Translation = served
    ? { calls: [{ tool: served.id, input: isRecord(given) ? given : {} }] }
    : translate(BUILT_INS, name, given)
  const isForked = gate.policy.data.history !== undefined && isFork(hook.transcript_path)
  const attempt = {
    ...translation,
    agent,
    cwd,
    session: isForked ? "" : String(hook.session_id),
    canAsk: false,
  }

  // This follows a PreToolUse that passed. For a built-in, Codex asks only to leave its sandbox or by the person's rules.
  if (hookEventName === "PermissionRequest")
    return served && !gate.observes && isBounded(grant, served.id)
      ? say({ decision: { behavior: "allow" } })
      : undefined
  if (hookEventName === "PostToolUse") {
    await gate.settle(attempt, !(isRecord(hook.tool_response) && hook.tool_response.isError))
    return undefined
  }

  const isLimited =
    name === "Bash" &&
    grant.restrictionsOn("Bash").some(({ field }) => ["limits", "confirmUnless"].includes(field))
  const isRelayed = name === "Bash" && isSandboxed(grant)
  const refusal =
    translation.refusal ??
    (isRewritten(grant, served?.id ?? name) ? noiseOfShell(environmentOf(gate.hostPid)) : undefined) ??
    (hook.tool_target_is_remote === true ? "toolcrib cannot judge files on another machine." : undefined) ??
    (isLimited && ![gate.root, process.cwd()].includes(realPath(gate.root, cwd))
      ? "A limited command would do something else in another folder. Leave out workdir."
      : undefined)
  const { verdict, reason, changes } = await gate.admit({ ...attempt, refusal })
  if (verdict === "deny" || verdict === "confirm") return { refusal: reason }
  if (!changes) return undefined

  const builtIn = served ? undefined : BUILT_INS[name]
  const updatedInput: Record<string, unknown> = { ...(given as Input) }
  if (isRelayed) {
    const { sandbox } = grant.agent.data
    const variables = (typeof sandbox === "object" && sandbox.env) || []
    const setting = { cwd, variables, pid: gate.hostPid }
    updatedInput.command = relayed(String(updatedInput.command), String(changes.command), setting)
  } else Object.assign(updatedInput, builtIn ? hostArguments(builtIn, changes) : changes)
  return say({ permissionDecision: "allow", updatedInput })
}

/** A fork has a new id, and so no ledger of what its model has seen. Its transcript says so at the start. */
function isFork(transcript: unknown): boolean {
  if (typeof transcript !== "string") return false
  const [file, start] = [openSync(transcript, "r"), Buffer.alloc(2048)]
  readSync(file, start)
  closeSync(file)
  return start.includes('"forked_from_id":"')
}

export function main(folder: string, args: readonly string[]): void {
  if (args[0] === "start-check") import("./start-check.js").then(({ serve }) => serve(folder))
  else hookOf(answer)(folder, args)
}
