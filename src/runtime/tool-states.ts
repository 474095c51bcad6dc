// The one place that knows how a grant is stored: a byte of flags for each tool of the catalog.

import type { Catalog } from "./catalog.js"
import { inside, type Place, type Problems } from "./problems.js"

const IN_CEILING = 1
const IN_ROLE = 2
const ENABLED = 4
const HELD = 8
/** These two are only in a filter. */
const DENIED = 16
const LISTED = 32

export type ListField = "enabled" | "disabled" | "only"

function set(flags: Uint8Array, positions: readonly number[], flag: number): void {
  for (const position of positions) (flags[position] as number) |= flag
}

/** What levels and narrowing say, added up. The order in which they come does not matter. */
export class ToolFilter {
  readonly flags: Uint8Array
  includeDefaults: boolean | undefined
  requiredApps: readonly string[] = []

  constructor(private readonly catalog: Catalog) {
    this.flags = new Uint8Array(catalog.ids.length)
  }

  /** Adds a list of names from data, and reports those that the catalog lacks. */
  add(problems: Problems, place: Place, field: ListField, names: readonly string[]): void {
    const { catalog, flags } = this
    const flag = field === "enabled" ? ENABLED : field === "disabled" ? DENIED : LISTED
    let expanded: Set<string> | undefined
    for (let at = 0; at < names.length; at++) {
      const name = names[at] as string
      const position = catalog.positions[name]
      if (position !== undefined) (flags[position] as number) |= flag
      else if (!expanded?.has(name)) {
        expanded = (expanded ?? new Set<string>()).add(name)
        const group = catalog.expand(name)
        const forms = 'Name a registered tool, or a whole server as "server.*".'
        // Until a session fills an open source, a denial of one of its tools can only be kept for all of them.
        const open = field === "disabled" && catalog.positions[`${catalog.openSourceOf(name)?.server}.*`]
        if (group) set(flags, typeof open === "number" ? [open] : group, flag)
        else problems.unknown(inside(place, at), "tool", name, catalog.names, forms)
      }
    }
    if (field !== "only") return
    for (let position = 0; position < flags.length; position++) {
      const before = flags[position] as number
      flags[position] = before & LISTED ? before & ~LISTED : before | DENIED
    }
  }

  deny(positions: readonly number[]): void {
    set(this.flags, positions, DENIED)
  }

  denies(position: number): boolean {
    return (this.flags[position] as number) >= DENIED
  }

  /** Whether or not it is denied too. */
  enables(position: number): boolean {
    return ((this.flags[position] as number) & ENABLED) !== 0
  }
}

/** Defaults are included if any level says so, and else left out if any says so. */
export function combineDefaults(a: boolean | undefined, b: boolean | undefined): boolean | undefined {
  return a || (b ?? a)
}

/** Where one agent stands with each tool, by its position in the catalog. */
export class ToolStates {
  readonly #flags: Uint8Array

  private constructor(flags: Uint8Array) {
    this.#flags = flags
  }

  static of(
    size: number,
    lists: Record<"mayEnable" | "role" | "held" | "enabled", readonly number[]>,
  ): ToolStates {
    const flags = new Uint8Array(size)
    set(flags, lists.mayEnable, IN_CEILING)
    set(flags, lists.role, IN_CEILING | IN_ROLE)
    set(flags, lists.held, IN_CEILING | HELD)
    set(
      flags,
      lists.enabled.filter((position) => flags[position]),
      ENABLED,
    )
    return new ToolStates(flags)
  }

  holds(position: number): boolean {
    return (this.#flags[position] as number) >= HELD
  }

  inCeiling(position: number): boolean {
    return (this.#flags[position] as number) > 0
  }

  /** Of items in the catalog's order, those whose tool is in that set. */
  pick<Item>(items: readonly Item[], which: "held" | "role" | "ceiling"): Item[] {
    const flag = which === "held" ? HELD : which === "role" ? IN_ROLE : IN_CEILING
    const flags = this.#flags
    const found: Item[] = []
    for (let position = 0; position < flags.length; position++) {
      if ((flags[position] as number) & flag) found.push(items[position] as Item)
    }
    return found
  }

  /** Nothing here can bring a tool into the ceiling. With `fixed`, what is not held leaves it, so it never grows. */
  under({ flags: said }: ToolFilter, includeDefaults: boolean | undefined, fixed: boolean): ToolStates {
    const holds = includeDefaults === false ? ENABLED : ENABLED | IN_ROLE
    const flags = this.#flags
    const next = new Uint8Array(flags.length)
    for (let position = 0; position < flags.length; position++) {
      const before = flags[position] as number
      const after = (before & ~HELD) | (said[position] as number)
      if (before !== 0 && after < DENIED) next[position] = after & holds ? after | HELD : fixed ? 0 : after
    }
    return new ToolStates(next)
  }

  /** For another catalog, given where each of its tools stood in this one. */
  moved(from: readonly number[]): ToolStates {
    return new ToolStates(Uint8Array.from(from, (position) => this.#flags[position] ?? 0))
  }

  /** Only these tools, as far as they are held or, with `enabling`, in the ceiling. */
  only(positions: readonly number[], enabling: boolean): ToolStates {
    const kept = new Uint8Array(this.#flags.length)
    for (const position of positions) {
      const flags = position < 0 ? 0 : (this.#flags[position] as number)
      if (flags & HELD) kept[position] = flags
      else if (flags && enabling) kept[position] = flags | ENABLED | HELD
    }
    return new ToolStates(kept)
  }
}
