import type { Widening } from "../runtime/restriction.js"
import { type Access, describeAccess } from "./access.js"
import { type Conditions, conditionsDropped, type DelegationPath, describeConditions } from "./delegation.js"
import { accessWidenings } from "./widening.js"

/** Up to this many routes to a tool, to compare with each is cheaper than to ask the index. */
const FEW = 8

/** A delegation path, and a tool of the agent at its end. */
export interface Route {
  readonly path: DelegationPath
  readonly conditions: Conditions
  readonly access: Access
}

export function describeRoute({ conditions, access }: Route): string {
  return [describeAccess(access), ...describeConditions(conditions)].join("; ")
}

/** Every respect in which `wide` is looser than `narrow`, on the path or at its end. */
export function routeWidenings(narrow: Route, wide: Route): readonly Widening[] {
  return [
    ...conditionsDropped(narrow.conditions, wide.conditions),
    ...accessWidenings(narrow.access, wide.access),
  ]
}

/** Keeps equal accesses as one object, so that two are compared once, however many agents get to them. */
export class AccessIndex {
  readonly #byValue = new Map<string, Access>()
  readonly #byTool = new Map<string, Access[]>()
  readonly #covering = new Map<Access, { readonly found: readonly Access[]; readonly compared: number }>()

  intern(access: Access): Access {
    const key = JSON.stringify(access)
    if (!this.#byValue.has(key)) {
      this.#byValue.set(key, access)
      append(this.#byTool, access.tool, access)
    }
    return this.#byValue.get(key) as Access
  }

  /** The accesses that allow all that this one does. */
  covering(access: Access): readonly Access[] {
    const all = this.#byTool.get(access.tool) ?? []
    const { found = [], compared = 0 } = this.#covering.get(access) ?? {}
    if (compared === all.length) return found
    const more = all.slice(compared).filter((other) => accessWidenings(other, access).length === 0)
    this.#covering.set(access, { found: [...found, ...more], compared: all.length })
    return this.covering(access)
  }
}

/** An agent's routes to tools, without those that add nothing to an earlier one. */
export class Routes {
  readonly all: Route[] = []
  readonly byTool = new Map<string, Route[]>()
  readonly #byAccess = new Map<Access, Route[]>()

  constructor(private readonly index: AccessIndex) {}

  add(route: Route): void {
    if (this.covers(route)) return
    this.all.push(route)
    append(this.byTool, route.access.tool, route)
    append(this.#byAccess, route.access, route)
  }

  /** Does one of these allow all that `route` does? */
  covers(route: Route): boolean {
    const covers = (known: Route): boolean => routeWidenings(known, route).length === 0
    const coversBy = (access: Access): boolean => this.#byAccess.get(access)?.some(covers) ?? false
    if (coversBy(route.access)) return true
    const known = this.byTool.get(route.access.tool) ?? []
    return known.length <= FEW ? known.some(covers) : this.index.covering(route.access).some(coversBy)
  }
}

function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item])
}
