import { LIMITS } from "../../../dsl/read-limits.js"
import type { CatalogTool } from "../../../runtime/catalog.js"
import { Problems } from "../../../runtime/problems.js"
import type { Check } from "../../../runtime/restriction.js"
import { detached } from "../rows.js"
import { type Entry, FULL } from "./draft.js"
import { LONGEST_PART, MOST_NODES } from "./prefix-tree.js"
import type { Site } from "./site.js"

/** The kinds whose limit is a list of entries that each allow something, and the entry for a value that none allows. */
export const LISTS: Readonly<Record<string, (value: unknown) => unknown>> = {
  oneOf: (value) => value,
  emails: (value) => value,
  domains: (value) =>
    typeof value === "string" && URL.canParse(value) ? new URL(value).hostname : undefined,
}

/** Which entries of a present `oneOf`, `emails` or `domains` were used, and which more were asked for. */
export class ListDraft {
  readonly #checks: ReadonlyMap<unknown, Check>
  /** By entry: was each call that needs it refused? */
  readonly #needed = new Map<unknown, boolean>()

  constructor(
    private readonly site: Site,
    private readonly tool: CatalogTool,
    private readonly argument: string,
    private readonly kind: string,
    present: readonly unknown[],
  ) {
    this.#checks = new Map(present.map((entry) => [entry, LIMITS.check({ [kind]: [entry] }, tool, argument)]))
  }

  /** Gives the reason, if the value is left out. */
  add(value: unknown, refused: boolean): string | undefined {
    return [value]
      .flat()
      .map((item) => this.#addItem(item, refused))
      .find(Boolean)
  }

  entries(keeps: boolean): Entry<unknown>[] {
    const needed = new Map(this.#needed)
    if (keeps) for (const entry of this.#checks.keys()) needed.set(entry, false)
    return Array.from(needed, ([value, refused]) => ({ value, refused })).sort(
      (a, b) => +a.refused - +b.refused,
    )
  }

  #addItem(item: unknown, refused: boolean): string | undefined {
    const call = this.site.call()
    for (const [entry, check] of this.#checks) {
      if (check(item, call) !== undefined) continue
      this.#needed.set(entry, refused && this.#needed.get(entry) !== false)
      return undefined
    }
    const entry = LISTS[this.kind]?.(item)
    const problems = new Problems()
    const limit = LIMITS.read(problems, { path: [], where: "" }, { [this.kind]: [entry] })
    const [usual = entry] = this.#checks.keys()
    // A model's text must not become a pattern, as "*.com" or "@example.com" would.
    const isPattern = this.kind !== "oneOf" && /\*|^@/.test(String(entry))
    const fits =
      problems.found.length === 0 && typeof entry === typeof usual && String(entry).length <= LONGEST_PART
    if (!fits || isPattern || LIMITS.check(limit, this.tool, this.argument)(item, call) !== undefined)
      return `no entry of ${this.kind} stands for it`
    if (this.#needed.size >= MOST_NODES) return FULL
    this.#needed.set(detached(entry), true)
    return undefined
  }
}
