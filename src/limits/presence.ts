// These two say whether an argument must be there. The runtime knows them itself, so they need no kind.

import type { OfferWithin, Placed, PutOff, Site } from "./completion-types.js"

export interface Optional<Inner extends object = object> {
  readonly optional: Inner
}

export interface Absent {
  readonly absent: true
}

/** The argument may be left out, or be `null`. If it is given, it must pass `limit`. */
export function optional<const Inner extends object, At extends Site = Site>(
  limit: Inner | OfferWithin<At>,
): Placed<Optional<Inner>, At>
export function optional<Any>(...none: [never, never, never]): PutOff<Any>
export function optional(limit: unknown): object {
  return Object.freeze({ optional: limit })
}

/** The argument must be left out, or be `null`. */
export function absent(): Absent {
  return Object.freeze({ absent: true })
}
