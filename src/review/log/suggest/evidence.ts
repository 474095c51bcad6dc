import { isAbsolute } from "node:path"
import type { AgentSpec } from "../../../dsl/policy.js"
import { splitGlob } from "../../../limits/fs/split-glob.js"
import type { CatalogTool } from "../../../runtime/catalog.js"
import type { DecisionEvent } from "../../../runtime/guard-types.js"
import { whenGiven } from "../../../runtime/limits.js"
import { ownValue } from "../../../runtime/lists.js"
import { quote } from "../../../runtime/text.js"
import { isHidden } from "../event.js"
import { wasOmitted } from "../logged-call.js"
import { detached, shortened } from "../rows.js"
import { CommandDraft } from "./command-draft.js"
import { HIDDEN_PART } from "./draft.js"
import { LISTS, ListDraft } from "./list-draft.js"
import { PathDraft } from "./path-draft.js"
import type { Site } from "./site.js"

const MOST_NOTES = 20

export type Access = "read" | "write"

/** A limit that the log may narrow. */
export interface LimitDraft {
  readonly kind: string
  readonly draft: CommandDraft | ListDraft
  readonly present: object | undefined
}

/** What a suggestion leaves out, up to a cap. */
export class Notes {
  readonly #notes = new Set<string>()
  #hasMore = false

  add(note: string): void {
    if (this.#notes.size < MOST_NOTES) this.#notes.add(detached(shortened(note)))
    else this.#hasMore ||= !this.#notes.has(shortened(note))
  }

  all(): string[] {
    return [
      ...this.#notes,
      ...(this.#hasMore ? [`More was left out than these ${MOST_NOTES} notes say.`] : []),
    ]
  }
}

/** The values that one agent gave one tool. */
export class Evidence {
  readonly paths: Partial<Record<Access, PathDraft>> = {}
  readonly limits: Map<string, LimitDraft> = new Map()
  /** The lists that cannot be narrowed, since a call passed with a value that the log lacks. */
  readonly unloggedPaths: Set<Access> = new Set()
  readonly unloggedArguments: Set<string> = new Set()
  hasRun = false

  constructor(
    site: Site,
    readonly tool: CatalogTool,
    private readonly spec: AgentSpec,
    private readonly notes: Notes,
  ) {
    const {
      reads,
      searches,
      writes,
      shell = [],
    } = tool.source.local === false ? { shell: tool.does.shell } : tool.does
    const { read = ["**"], write = ["**"], except = [] } = spec.files ?? {}
    if (reads ?? searches) this.paths.read = new PathDraft(site, false, read, except)
    if (writes) this.paths.write = new PathDraft(site, true, write, except)

    const limits = spec.limits?.[tool.id] ?? {}
    for (const argument of new Set([...Object.keys(limits), ...shell])) {
      const present = limits[argument]
      const [[kind, list] = []] = Object.entries(
        present ? (whenGiven(present) ?? {}) : { commands: undefined },
      )
      if (kind === "commands")
        this.limits.set(argument, { kind, present, draft: new CommandDraft(site, list) })
      else if (kind && Object.hasOwn(LISTS, kind) && Array.isArray(list))
        this.limits.set(argument, { kind, present, draft: new ListDraft(site, tool, argument, kind, list) })
    }
  }

  add(event: DecisionEvent): void {
    const refused = event.verdict === "deny"
    this.hasRun ||= !refused || !event.enforced
    const { reads = [], searches = [], writes = [] } = this.tool.does
    const { read, write } = this.paths
    const lacks = (name: string): boolean => {
      if (refused)
        this.notes.add(
          `The log lacks ${quote(name)} of refused calls of ${quote(this.tool.id)}, so they get no entry.`,
        )
      return refused
    }
    /** Gives `false` if the list must stay as it is. Where there is none yet, a hidden value is left out. */
    const take = (
      name: string,
      value: unknown,
      isLimited: boolean,
      add: (value: unknown) => string | undefined,
    ) => {
      if (value === undefined && !wasOmitted(name, this.tool, event)) return lacks(name)
      const hidden = isHidden(value)
      if (hidden && isLimited && !refused) return false
      const why = hidden ? HIDDEN_PART : value == null ? undefined : add(value)
      if (why) this.notes.add(`Left out ${quote(value)} of ${quote(this.tool.id)}: ${why}.`)
      return true
    }
    const given = (name: string): unknown => ownValue(event.input, name)
    const takePaths = (
      access: Access,
      draft: PathDraft,
      name: string,
      value: unknown,
      mayBeFolder = false,
    ): void => {
      for (const path of [value].flat()) {
        if (!take(name, path, this.spec.files !== undefined, (each) => draft.add(each, refused, mayBeFolder)))
          this.unloggedPaths.add(access)
      }
    }

    if (write) for (const name of writes) takePaths("write", write, name, given(name))
    if (read) {
      for (const name of reads) takePaths("read", read, name, given(name))
      for (const name of searches) {
        const folders = this.#searched(name, event, given)
        if (folders) takePaths("read", read, name, folders, true)
        else if (!lacks(name)) this.unloggedPaths.add("read")
      }
    }
    for (const [name, { draft, present }] of this.limits) {
      if (!take(name, given(name), present !== undefined, (value) => draft.add(value, refused)))
        this.unloggedArguments.add(name)
    }
  }

  /** The folders that a search starts from, if the log tells. An absolute pattern has one of its own. */
  #searched(name: string, event: DecisionEvent, given: (name: string) => unknown): unknown[] | undefined {
    const { globs = [] } = this.tool.does
    if ([name, ...globs].some((each) => given(each) === undefined && !wasOmitted(each, this.tool, event)))
      return undefined
    const patterns = globs.map((each) => given(each) ?? "")
    if (patterns.some((each) => typeof each !== "string" || /[{,]\//.test(each) || isHidden(each)))
      return undefined
    const bases = (patterns as string[]).filter(isAbsolute).map((pattern) => splitGlob(pattern).base)
    const replacesPath = this.tool.source.builtIn && bases.length > 0 && bases.length === patterns.length
    return [...bases, ...(replacesPath ? [] : [given(name) || "."].flat())]
  }
}
