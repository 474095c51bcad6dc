import { InvalidPolicyError } from "../runtime/errors.js"
import { sorted } from "../runtime/lists.js"
import { quote } from "../runtime/text.js"

/**
 * An immutable set of tool ids whose type lists its members.
 *
 * `Exact` is `never` where the members are known only at run time, as after `parse`. `Id` is then what the
 * role may hold, and rules are checked on its value alone.
 *
 * @example
 * ```ts
 * import { claudeCode, registry } from "toolcrib"
 *
 * const tools = registry([claudeCode])
 * const editor = tools.role(["Read", "Grep"]).union(tools.role(["Edit"]))
 * editor.tools // ["Edit", "Grep", "Read"]
 * ```
 */
export interface Role<out Id extends string = string, out Exact extends true = true> {
  readonly tools: readonly Id[]
  readonly size: number
  /** Only a type. */
  readonly "~exact"?: [Exact]
  has(id: string): boolean
  union<Other extends string, E extends true>(other: Role<Other, E>): Role<Id | Other, Exact & E>
  intersection<Other extends string, E extends true>(other: Role<Other, E>): Role<Id & Other, Exact & E>
  difference<Other extends string, E extends true>(
    other: Role<Other, E>,
  ): Role<Exclude<Id, Certain<Other, E>>, Exact & E>
  isSubsetOf(other: Role): boolean
  [Symbol.iterator](): IterableIterator<Id>
}

/** The ids that a role is sure to hold. */
export type Certain<Id extends string, Exact> = [Exact] extends [never]
  ? never
  : string extends Id
    ? never
    : Id

/** The ids of a role, as a union of literals. */
export type ToolsOf<R extends Role> = R["tools"][number]

// The command line and a config each load their own copy of this module, so instanceof will not do.
const ROLE = Symbol.for("toolcrib.role")

export function isRole(value: unknown): value is Role {
  return typeof value === "object" && value !== null && ROLE in value
}

export function roleOf<Id extends string, Exact extends true = true>(ids: Iterable<string>): Role<Id, Exact> {
  // Each caller has checked the ids that `Id` names.
  return new IdSet(ids) as unknown as Role<Id, Exact>
}

class IdSet {
  readonly tools: readonly string[]
  readonly size: number
  // Private, because Object.freeze does not stop a Set from changing.
  readonly #members: ReadonlySet<string>

  static {
    Object.freeze(Object.assign(IdSet.prototype, { [ROLE]: true }))
  }

  constructor(ids: Iterable<string>) {
    this.tools = sorted(ids)
    this.size = this.tools.length
    this.#members = new Set(this.tools)
    Object.freeze(this)
  }

  has(id: string): boolean {
    return this.#members.has(id)
  }

  union(other: Role): IdSet {
    return new IdSet([...this.tools, ...operand("union", other).tools])
  }

  intersection(other: Role): IdSet {
    return new IdSet(operand("intersection", other).tools.filter((id) => this.has(id)))
  }

  difference(other: Role): IdSet {
    operand("difference", other)
    return new IdSet(this.tools.filter((id) => !other.has(id)))
  }

  isSubsetOf(other: Role): boolean {
    operand("isSubsetOf", other)
    return this.tools.every((id) => other.has(id))
  }

  [Symbol.iterator](): IterableIterator<string> {
    return this.tools.values()
  }
}

function operand(method: string, value: Role): Role {
  if (isRole(value)) return value
  const message = `expected a role but found ${quote(value)} in ${method}`
  throw new InvalidPolicyError([{ path: [], message, hint: "Make one with tools.role([...])." }])
}
