// One call of an attempt: as the guard is to see it, and as it is then to run.

import { isAbsolute, join } from "node:path"
import type { CatalogTool } from "../../runtime/catalog.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import type { Decision } from "../../runtime/grant.js"
import type { HostCall, HostGuard } from "../../runtime/guard.js"
import { shellWords } from "../../sandbox/quoting.js"
import type { Attempt, Gate } from "./gate.js"
import { HOOK_SCRIPT } from "./hook-data.js"
import { UNREADABLE_PATCH } from "./patch.js"
import { Search } from "./searches.js"

type Input = Readonly<Record<string, unknown>>

export class Part {
  readonly call: HostCall & { readonly input: Input }
  readonly #tool: CatalogTool | undefined
  /** The agents that put it in a sandbox. */
  readonly #confining: readonly string[]
  readonly #search: Search | undefined
  readonly #narrowed: Input | undefined

  /** `grants` all bind it. */
  constructor(
    private readonly gate: Gate,
    grants: readonly CompiledGrant[],
    private readonly attempt: Attempt,
    { tool, input: given }: Attempt["calls"][number],
  ) {
    const { alsoBoundBy = [], calls, canAsk, cwd, negates = false, onOwnHost = false } = attempt
    this.#tool = gate.policy.catalog.find(tool)
    this.#confining = grants
      .filter((grant) => grant.restrictionsOn(tool).some(({ confine }) => confine))
      .map(({ name }) => name)
    const input = cwd !== gate.root && this.#tool?.source.builtIn ? startingAt(cwd, this.#tool, given) : given
    this.#search = onOwnHost ? undefined : Search.of(grants, tool, input, gate.root)
    // The parts of a call share its arguments.
    this.#narrowed = this.#search?.narrowed(negates && calls.length === 1)
    this.call = {
      tool,
      input,
      alsoBoundBy,
      onOwnHost: onOwnHost || this.#narrowed !== undefined,
      refusal: () => (gate.observes ? undefined : (attempt.refusal ?? this.#sandboxRefusal())),
      runsIfApproved: canAsk,
      confinesLater: true,
    }
  }

  /** What the model is told of a denial. */
  async reasonFor({ code, reason }: Decision, guard: HostGuard): Promise<string> {
    // Its arguments are missing only because they could not be read.
    if (code === "files" && this.attempt.refusal === UNREADABLE_PATCH) return UNREADABLE_PATCH
    const isTooWide =
      this.#search && (await guard.preview({ ...this.call, onOwnHost: true })).verdict === "allow"
    return reason + (isTooWide ? this.#search.advice() : "")
  }

  /** The arguments that it must run with in place of its own. */
  changesAfter({ input = {} }: Decision): Input {
    const rewritten = Object.entries(input).filter(([name, value]) => value !== this.call.input[name])
    return { ...this.#narrowed, ...Object.fromEntries(rewritten), ...this.#confined() }
  }

  #sandboxRefusal(): string | undefined {
    if (this.#confining.length > 1)
      return "Several agents bind this one, and each has a sandbox. Start it as a declared subagent, or with toolcrib run."
    const isOwn = this.#confining.length === 0 || this.#tool?.source.builtIn
    return isOwn ? undefined : "A hook cannot put a server's command in a sandbox. Use the host's own shell."
  }

  /** The sandbox needs a process that outlives the hook, so the command starts it. */
  #confined(): Input {
    const [[agent], { input }] = [this.#confining, this.call]
    if (agent === undefined) return {}
    const node = process.versions.bun ? "node" : process.execPath
    const start = [node, join(this.gate.folder, HOOK_SCRIPT), "sandbox", `${this.gate.hostPid}`, agent]
    const lines = (this.#tool?.does.shell ?? []).filter((name) => input[name] != null)
    return Object.fromEntries(lines.map((name) => [name, shellWords([...start, String(input[name])])]))
  }
}

/** Globs start from the project, and a host's paths from wherever its shell has gone. */
function startingAt(cwd: string, { does }: CatalogTool, input: Input): Input {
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
