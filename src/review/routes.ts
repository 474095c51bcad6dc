import type { Widening } from "../runtime/restriction.js"
import { type Access, describeAccess } from "./access.js"
import {
  type Conditions,
  conditionsDropped,
  type DelegationPath,
  describeConditions,
  isNoStricter,
} from "./delegation.js"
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
  readonly #byValue = new Map<string, Access[]>()
  readonly #byTool = new Map<string, Access[]>()
  readonly #covering = new Map<Access, { readonly found: readonly Access[]; readonly compared: number }>()

  intern(access: Access): Access {
    const { tool, standing, withDefaults, withoutDefaults, restrictions } = access
    // Most have no restriction, and are found without making a key.
    const key = restrictions.length > 0 ? JSON.stringify(access) : tool
    const isSame = (other: Access): boolean =>
      other.tool === tool &&
      other.standing === standing &&
      other.withDefaults === withDefaults &&
      other.withoutDefaults === withoutDefaults
    const known = this.#byValue.get(key)?.find(isSame)
    if (known) return known
    append(this.#byValue, key, access)
    append(this.#byTool, tool, access)
    return access
  }

  /** The accesses that allow all that this one does. */
  covering(access: Access): readonly Access[] {
    const all = this.#byTool.get(access.tool) ?? []
    const { found = [], compared = 0 } = this.#covering.get(access) ?? {}
    if (compared === all.length) return found
    const more = all.slice(compared).filter((other) => allowsAll(other, access))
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
    const { access, conditions } = route
    const known = this.byTool.get(access.tool) ?? []
    const isOpen = (other: Route): boolean => isNoStricter(other.conditions, conditions)
    if (known.length <= FEW) return known.some((other) => isOpen(other) && allowsAll(other.access, access))
    return this.index.covering(access).some((other) => this.#byAccess.get(other)?.some(isOpen))
  }
}

function allowsAll(access: Access, of: Access): boolean {
  return accessWidenings(access, of).length === 0
}

function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item])
}
