// The policy as a coding agent's hook asks it. Each call comes to a new process, so history is kept in a file.

import { readFileSync, realpathSync } from "node:fs"
import { join, resolve } from "node:path"
import { fileLedger } from "../../ledgers/file-ledger.js"
import KINDS from "../../limits/all.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { CompiledPolicy } from "../../runtime/compiled-policy.js"
import type { Decision } from "../../runtime/grant.js"
import { guardOf, type HostCall, type HostGuard } from "../../runtime/guard.js"
import { Problems } from "../../runtime/problems.js"
import { readData } from "../../runtime/read-data.js"
import { quote } from "../../runtime/text.js"
import { ToolFilter } from "../../runtime/tool-states.js"
import { LEDGERS_FOLDER, projectSink } from "../../sinks/project-log.js"
import { holdsBuiltIn } from "./built-ins.js"
import { AGENT_VARIABLE, HOOK_DATA, type HookData } from "./hook-data.js"
import { Part } from "./part.js"

/** Well within a hook's own deadline. */
const LEDGER_MS = 4000

type Input = Readonly<Record<string, unknown>>

/** One call of a host's tool, in the registry's terms. */
export interface Attempt extends Pick<HostCall, "alsoBoundBy" | "onOwnHost"> {
  /** The host's id of the session. Its subagents must give the same, or they would have budgets of their own. */
  readonly session: string
  /** The policy's agent that makes it. */
  readonly agent: string
  /** What it does. Most calls are one, but a patch writes each of its files. All must pass. */
  readonly calls: readonly { readonly tool: string; readonly input: Input }[]
  /** Where the host reads relative paths from. */
  readonly cwd: string
  /** Can the host ask a person now? If not, a call that needs approval is refused. */
  readonly canAsk: boolean
  /** The host's own reason to refuse it. */
  readonly refusal?: string | undefined
  /** It only looks at what the session's calls began or left, or keeps its notes. Holding its tool is then enough. */
  readonly isFollowUp?: boolean | undefined
  /** The host's Grep reads a `glob` that starts with "!" as ripgrep does. */
  readonly negates?: boolean
}

/** What is still known of an attempt once it has run. */
type Made = Omit<Attempt, "cwd" | "canAsk">

export interface Ruling {
  /** `"allow"` passed bounds, and runs unasked. `"pass"` has none, and is left to the person's own settings. */
  readonly verdict: Decision["verdict"] | "pass"
  readonly reason: string
  /** The arguments that the call must run with in place of its own, such as a command in its sandbox. */
  readonly changes?: Input
}

export class Gate {
  /** The project's real folder. */
  readonly root: string
  readonly policy: CompiledPolicy
  /** The agent of the person's own session, if that is held. */
  readonly main: string | undefined
  readonly notes: HookData["notes"]
  readonly #session: CompiledGrant | undefined

  /** `folder` holds the hook's data. Throws if that is missing or damaged. */
  constructor(
    readonly folder: string,
    readonly hostPid: number = process.pid,
  ) {
    const { version, root, policy, notes, session }: HookData = JSON.parse(
      readFileSync(join(folder, HOOK_DATA), "utf8").trim(),
    )
    const problems = new Problems()
    const data = readData(problems, policy, KINDS)
    if (version !== 1 || problems.found.length > 0)
      throw new Error(problems.found[0]?.message ?? `${HOOK_DATA} is of another version`)
    this.root = realpathSync.native(resolve(folder, root))
    this.policy = new CompiledPolicy(
      data,
      KINDS,
      session?.servers ?? (data.sources.some(({ open }) => open) ? {} : undefined),
    )
    this.main = session?.agent ?? (process.env[AGENT_VARIABLE] || data.main)
    this.notes = notes
    const { catalog } = this.policy
    const main = this.main === undefined ? undefined : this.grantOf(this.main)
    this.#session =
      session &&
      main?.withContext({ ...session.context }).under(new ToolFilter(catalog), false, (states, name) => {
        const held = name === session.agent ? session.tools : session.subagents[name]
        return (
          held &&
          states.only(
            held.map((id) => catalog.positions[id] ?? -1),
            true,
          )
        )
      })
  }

  /** Is nothing to be enforced? */
  get observes(): boolean {
    return this.policy.data.mode === "observe"
  }

  grantOf(agent: string): CompiledGrant {
    const grant = this.#session ? this.#session.relative(agent) : this.policy.grants[agent]
    if (!grant) throw new Error(`the policy has no agent ${quote(agent)}`)
    return grant
  }

  /** Judges, counts and logs a call that is about to run. */
  async admit(attempt: Attempt): Promise<Ruling> {
    if (this.#needsNoVerdict(attempt)) return { verdict: "pass", reason: "" }
    const [guard, grants] = [this.#guardOf(attempt), this.#grantsOf(attempt)]
    const parts = attempt.calls.map((call) => new Part(this, grants, attempt, call))
    if (parts.length === 0)
      return {
        verdict: this.observes ? "pass" : "deny",
        reason: attempt.refusal ?? "toolcrib cannot tell what this call does.",
      }

    // A part that is refused goes first, so that the other parts are neither counted nor logged as having run.
    const refused = parts.length > 1 && parts.find(({ call }) => guard.decide(call).verdict === "deny")
    let ruling: Ruling = { verdict: "allow", reason: "This call is within its bounds." }
    for (const part of refused ? [refused] : parts) {
      const decision = await guard.admit({ ...part.call, cannotAsk: !attempt.canAsk })
      const { verdict, reason } = decision
      if (verdict === "deny") return { verdict, reason: await part.reasonFor(decision, guard) }
      if (this.observes) ruling = { verdict: "pass", reason }
      else {
        const changes = { ...ruling.changes, ...part.changesAfter(decision) }
        const bounded = grants.some((grant) => isBounded(grant, part.call.tool))
        const own = verdict === "confirm" ? verdict : bounded ? "allow" : "pass"
        const next =
          own === "confirm" || ruling.verdict === "allow" ? ({ verdict: own, reason } as const) : ruling
        ruling = { ...next, ...(Object.keys(changes).length > 0 && { changes }) }
      }
    }
    return ruling
  }

  /** Tells how a call ended that was admitted. */
  async settle(attempt: Made, ok: boolean): Promise<void> {
    if (this.#needsNoVerdict(attempt)) return
    const guard = this.#guardOf(attempt)
    for (const call of attempt.calls) await guard.settle(call, { ok })
  }

  #needsNoVerdict(attempt: Made): boolean {
    const holds = (grant: CompiledGrant): boolean =>
      attempt.calls.every(({ tool }) => holdsBuiltIn(grant, tool))
    return (
      attempt.isFollowUp === true && attempt.refusal === undefined && this.#grantsOf(attempt).every(holds)
    )
  }

  #grantsOf({ agent, alsoBoundBy = [] }: Made): CompiledGrant[] {
    return [agent, ...alsoBoundBy].map((name) => this.grantOf(name))
  }

  #guardOf({ agent, session }: Made): HostGuard {
    const name = `${session.replace(/[^\w-]/g, "_").slice(0, 200)}.json`
    const ledger = session
      ? fileLedger(join(this.root, LEDGERS_FOLDER, name), { timeout: LEDGER_MS })
      : undefined
    return guardOf(this.grantOf(agent), { cwd: this.root, ledger, onDecision: projectSink(this.root) })
  }
}

/** A budget or a list of subagents says nothing of what one call does, so it spares no prompt. */
export function isBounded(grant: CompiledGrant, tool: string): boolean {
  const bounding = ["limits", "confirmUnless", "files", "sandbox"]
  return grant.restrictionsOn(tool).some(({ field }) => bounding.includes(field))
}
