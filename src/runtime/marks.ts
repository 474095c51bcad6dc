import type { Catalog } from "./catalog.js"
import { DENIED, ENABLED, type Flags, mark } from "./flags.js"
import { inside, type Place, type Problems } from "./problems.js"

export type ListField = "enabled" | "disabled" | "only"

const NAMED = 32

/** What lists of names from data say about each tool. The order in which they come does not matter. */
export class Marks {
  readonly flags: Flags

  constructor(
    private readonly catalog: Catalog,
    private readonly problems: Problems,
  ) {
    this.flags = new Uint8Array(catalog.ids.length)
  }

  /** `place` is asked only when a name is wrong. */
  add(field: ListField, names: readonly string[], place: () => Place): void {
    const { catalog, flags } = this
    const flag = field === "enabled" ? ENABLED : field === "disabled" ? DENIED : NAMED
    let expanded: Set<string> | undefined
    for (let at = 0; at < names.length; at++) {
      const name = names[at] as string
      const position = catalog.positions[name]
      if (position !== undefined) (flags[position] as number) |= flag
      else if (!expanded?.has(name)) {
        expanded = (expanded ?? new Set<string>()).add(name)
        const group = catalog.expand(name)
        if (group) mark(flags, group, flag)
        else {
          const forms = 'Name a registered tool, or a whole server as "server.*".'
          this.problems.unknown(inside(place(), at), "tool", name, catalog.names, forms)
        }
      }
    }
    if (field !== "only") return
    for (let position = 0; position < flags.length; position++) {
      const before = flags[position] as number
      flags[position] = before & NAMED ? before & ~NAMED : before | DENIED
    }
  }
}
