// The policy as a coding agent's hook asks it. Each call comes to a new process, so history is kept in a file.

import { readFileSync, realpathSync } from "node:fs"
import { isAbsolute, join, resolve } from "node:path"
import { fileLedger } from "../../ledgers/file-ledger.js"
import KINDS from "../../limits/all.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { CompiledPolicy } from "../../runtime/compiled-policy.js"
import type { Decision } from "../../runtime/grant.js"
import { guardOf, type HostCall, type HostGuard } from "../../runtime/guard.js"
import { isRecord } from "../../runtime/lists.js"
import { Problems } from "../../runtime/problems.js"
import { readData } from "../../runtime/read-data.js"
import { quote } from "../../runtime/text.js"
import { ToolFilter } from "../../runtime/tool-states.js"
import { shellWords } from "../../sandbox/quoting.js"
import { LEDGERS_FOLDER, projectSink } from "../../sinks/project-log.js"
import { holdsBuiltIn } from "./built-ins.js"
import { AGENT_VARIABLE, HOOK_DATA, HOOK_SCRIPT, type HookData } from "./hook-data.js"
import { UNREADABLE_PATCH } from "./patch.js"
import { Search } from "./searches.js"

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

export interface Ruling {
  /** `"allow"` passed bounds, and runs unasked. `"pass"` has none, and is left to the person's own settings. */
  readonly verdict: Decision["verdict"] | "pass"
  readonly reason: string
  /** The arguments that the call must run with in place of its own, such as a command in its sandbox. */
  readonly changes?: Input
}

/** One call of an attempt. */
interface Part extends HostCall {
  readonly search: Search | undefined
  readonly narrowed: Input | undefined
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
  constructor(readonly folder: string) {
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
    const { agent, alsoBoundBy = [], calls, canAsk, onOwnHost } = attempt
    if (this.#needsNoVerdict(attempt)) return { verdict: "pass", reason: "" }
    const guard = this.#guardOf(attempt)
    const agents = [agent, ...alsoBoundBy]
    const sandboxedFor = (tool: string): string[] =>
      agents.filter((name) =>
        this.grantOf(name)
          .restrictionsOn(tool)
          .some(({ confine }) => confine),
      )
    const grants = agents.map((name) => this.grantOf(name))
    const hostCalls = calls.map(({ tool, input }): Part => {
      const refusal = this.observes
        ? undefined
        : (attempt.refusal ?? this.#sandboxRefusal(tool, sandboxedFor(tool)))
      const judged = this.#fromRoot(tool, input, attempt.cwd)
      const search = onOwnHost ? undefined : Search.of(grants, tool, judged, this.root)
      // The parts of a call share its arguments.
      const narrowed = search?.narrowed(attempt.negates === true && calls.length === 1)
      return {
        tool,
        input: judged,
        alsoBoundBy,
        search,
        narrowed,
        onOwnHost: onOwnHost || narrowed !== undefined,
        refusal: () => refusal,
        runsIfApproved: canAsk,
        confinesLater: true,
      }
    })
    if (hostCalls.length === 0)
      return {
        verdict: this.observes ? "pass" : "deny",
        reason: attempt.refusal ?? "toolcrib cannot tell what this call does.",
      }

    // A part that is refused goes first, so that the other parts are neither counted nor logged as having run.
    const refused = hostCalls.length > 1 && hostCalls.find((call) => guard.decide(call).verdict === "deny")
    let ruling: Ruling = { verdict: "allow", reason: "This call is within its bounds." }
    for (const call of refused ? [refused] : hostCalls) {
      const { verdict, code, reason, input } = await guard.admit({ ...call, cannotAsk: !canAsk })
      if (verdict === "deny") {
        // Its arguments are missing only because they could not be read.
        if (code === "files" && attempt.refusal === UNREADABLE_PATCH)
          return { verdict, reason: attempt.refusal }
        const isTooWide =
          call.search && (await guard.preview({ ...call, onOwnHost: true })).verdict === "allow"
        return { verdict, reason: reason + (isTooWide ? call.search.advice() : "") }
      }
      if (this.observes) ruling = { verdict: "pass", reason }
      else {
        const changes = {
          ...ruling.changes,
          ...call.narrowed,
          ...changedIn(input, call.input as Input),
          ...this.#confined(call, sandboxedFor(call.tool)[0]),
        }
        const bounded = grants.some((grant) => isBounded(grant, call.tool))
        const own = verdict === "confirm" ? verdict : bounded ? "allow" : "pass"
        const next =
          own === "confirm" || ruling.verdict === "allow" ? ({ verdict: own, reason } as const) : ruling
        ruling = { ...next, ...(Object.keys(changes).length > 0 && { changes }) }
      }
    }
    return ruling
  }

  /** Tells how a call ended that was admitted. */
  async settle(attempt: Omit<Attempt, "cwd" | "canAsk">, ok: boolean): Promise<void> {
    if (this.#needsNoVerdict(attempt)) return
    const guard = this.#guardOf(attempt)
    for (const call of attempt.calls) await guard.settle(call, { ok })
  }

  #needsNoVerdict({
    isFollowUp,
    refusal,
    agent,
    alsoBoundBy = [],
    calls,
  }: Omit<Attempt, "cwd" | "canAsk">): boolean {
    const holds = (name: string): boolean => calls.every(({ tool }) => holdsBuiltIn(this.grantOf(name), tool))
    return isFollowUp === true && refusal === undefined && [agent, ...alsoBoundBy].every(holds)
  }

  #guardOf({ agent, session }: Pick<Attempt, "session" | "agent">): HostGuard {
    const name = `${session.replace(/[^\w-]/g, "_").slice(0, 200)}.json`
    const ledger = session
      ? fileLedger(join(this.root, LEDGERS_FOLDER, name), { timeout: LEDGER_MS })
      : undefined
    return guardOf(this.grantOf(agent), { cwd: this.root, ledger, onDecision: projectSink(this.root) })
  }

  /** Globs start from the project, and a host's paths from wherever its shell has gone. */
  #fromRoot(tool: string, input: Input, cwd: string): Input {
    const { does = {}, source } = this.policy.catalog.find(tool) ?? {}
    if (cwd === this.root || !source?.builtIn) return input
    // What is not a plain path stays as it is, to be refused.
    const moved = (path: unknown): unknown =>
      typeof path !== "string" || isAbsolute(path) || /^$|^[\s~"']|^[\w+.-]+:/.test(path)
        ? path
        : `${cwd}/${path}`
    const { reads = [], writes = [], searches = [] } = does
    const paths = [...reads, ...writes, ...searches].map((name) => {
      const given = searches.includes(name) ? input[name] || "." : input[name]
      return [name, Array.isArray(given) ? given.map(moved) : moved(given)]
    })
    return { ...input, ...Object.fromEntries(paths) }
  }

  #sandboxRefusal(tool: string, agents: readonly string[]): string | undefined {
    if (agents.length > 1)
      return "Several agents may have started this one, and each has a sandbox. Declare it in subagents."
    const isOwn = agents.length === 0 || this.policy.catalog.find(tool)?.source.builtIn
    return isOwn ? undefined : "A hook cannot put a server's command in a sandbox. Use the host's own shell."
  }

  /** The sandbox needs a process that outlives the hook, so the command starts it. */
  #confined({ tool, input }: HostCall, agent: string | undefined): Input {
    if (agent === undefined || !isRecord(input)) return {}
    const start = [
      process.versions.bun ? "node" : process.execPath,
      join(this.folder, HOOK_SCRIPT),
      "sandbox",
      agent,
    ]
    const lines = (this.policy.catalog.toolAt(tool).does.shell ?? []).filter((name) => input[name] != null)
    return Object.fromEntries(lines.map((name) => [name, shellWords([...start, String(input[name])])]))
  }
}

/** A budget or a list of subagents says nothing of what one call does, so it spares no prompt. */
export function isBounded(grant: CompiledGrant, tool: string): boolean {
  const bounding = ["limits", "confirmUnless", "files", "sandbox"]
  return grant.restrictionsOn(tool).some(({ field }) => bounding.includes(field))
}

function changedIn(rewritten: Input | undefined, input: Input): Input {
  return Object.fromEntries(Object.entries(rewritten ?? {}).filter(([name, value]) => value !== input[name]))
}
