import { fits } from "../limits/commands.js"
import { domainsCheck } from "../limits/domains.js"
import type { Limit } from "../runtime/policy-data.js"
import { quoteAll } from "../runtime/text.js"
import { type Access, type Bound, describeBound, subjectOf } from "./access.js"
import { globCovers, liftedExceptions } from "./glob-cover.js"

/** One way in which an access allows more than another, worded for a change to it and for a change from it. */
export interface Widening {
  readonly gain: string
  readonly loss: string
}

/** Every way in which `wide` may allow a call that `narrow` does not. What is not provably within counts. */
export function widenings(narrow: Access, wide: Access): readonly Widening[] {
  if (narrow === wide) return []
  const found = standing(narrow, wide)
  if (narrow.confirm && !wide.confirm) {
    found.push({ gain: "no longer needs approval", loss: "now needs approval" })
  }
  for (const bound of narrow.bounds) {
    const other = wide.bounds.find((each) => subjectOf(each) === subjectOf(bound))
    found.push(...loosenings(bound, other))
  }
  // With no `files`, what keeps a file tool in is the host's confinement to the working directory.
  const files = wide.bounds.find((bound) => bound.field === "files")
  if (files && !narrow.bounds.some((bound) => bound.field === "files")) {
    found.push(...loosenings({ field: "files", limit: { paths: ["**"] } }, files))
  }
  const liftingIn = ({ bounds }: Access): readonly string[] =>
    bounds.flatMap((bound) => (bound.field === "files" && bound.lifting) || [])
  const lifted = quoteAll(added(liftingIn(narrow), liftingIn(wide)))
  if (lifted) {
    const what = `${lifted}, which decides what agents are granted`
    found.push({ gain: `may now write ${what}`, loss: `may no longer write ${what}` })
  }
  return found
}

function standing(narrow: Access, wide: Access): Widening[] {
  if (wide.held && !narrow.held) {
    return [{ gain: "now held without being enabled", loss: "now held only if a level enables it" }]
  }
  const under = (value: boolean): Widening => ({
    gain: `now held under a level with includeDefaults: ${value}`,
    loss: `no longer held under a level with includeDefaults: ${value}`,
  })
  return [
    ...(wide.withDefaults && !narrow.withDefaults ? [under(true)] : []),
    ...(wide.withoutDefaults && !narrow.withoutDefaults ? [under(false)] : []),
  ]
}

function loosenings(bound: Bound, other: Bound | undefined): Widening[] {
  const more = other && beyond(bound.limit, other.limit)
  if (!more) {
    return [{ gain: `limit dropped: ${describeBound(bound)}`, loss: `limit added: ${describeBound(bound)}` }]
  }
  const subject = subjectOf(bound)
  const lifted = liftedBy(bound, other.limit)
  const found: Widening[] = []
  if (more.length > 0) {
    const values = quoteAll(more)
    found.push({ gain: `${subject} now allows ${values}`, loss: `${subject} no longer allows ${values}` })
  }
  if (lifted.length > 0) {
    const globs = quoteAll(lifted)
    found.push({ gain: `${subject} no longer excepts ${globs}`, loss: `${subject} now excepts ${globs}` })
  }
  return found
}

function liftedBy(bound: Bound, wide: Limit): readonly string[] {
  if (!("paths" in bound.limit && "paths" in wide)) return []
  return liftedExceptions(bound.limit, wide, ("allowed" in bound && bound.allowed) || bound.limit.paths)
}

/** The entries of `wide` that `narrow` does not cover, or `undefined` if the two are of different kinds. */
function beyond(narrow: Limit, wide: Limit): readonly unknown[] | undefined {
  if ("commands" in narrow && "commands" in wide) {
    const entries = narrow.commands.map((entry) => entry.split(" "))
    return wide.commands.filter((command) => !entries.some((entry) => fits(entry, command.split(" "))))
  }
  if ("domains" in narrow && "domains" in wide) {
    const refuse = domainsCheck(narrow.domains)
    // A URL may have "*" for a label, and only a wildcard that covers all of "*.host" accepts that one.
    return added(narrow.domains, wide.domains).filter((host) => refuse(`https://${host}/`, undefined))
  }
  if ("paths" in narrow && "paths" in wide) {
    return added(narrow.paths, wide.paths).filter(
      (glob) => !narrow.paths.some((each) => globCovers(each, glob, "allow")),
    )
  }
  return "oneOf" in narrow && "oneOf" in wide ? added(narrow.oneOf, wide.oneOf) : undefined
}

function added<Item>(before: readonly Item[], after: readonly Item[]): Item[] {
  const known = new Set(before)
  return after.filter((item) => !known.has(item))
}
