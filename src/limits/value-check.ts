import type { Check } from "../runtime/restriction.js"

const MOST_ITEMS = 1000

/** `check` for text of at most `longest` characters. Anything else is refused unread. */
export function onText(longest: number, check: Check<string>): Check {
  return (value, call) => {
    if (typeof value !== "string") return "it is not text"
    return value.length > longest ? `it is longer than ${longest} characters` : check(value, call)
  }
}

/** `check` for one value, or for each of a list. */
export function onEach(check: Check): Check {
  return (value, call) => {
    if (!Array.isArray(value)) return check(value, call)
    // Many tools read an empty list as "all".
    if (value.length === 0) return "it is an empty list"
    if (value.length > MOST_ITEMS) return `it has more than ${MOST_ITEMS} items`
    return firstRefusal(value, (item) => check(item, call))
  }
}

export function firstRefusal<Item>(
  items: Iterable<Item>,
  refuse: (item: Item) => string | undefined,
): string | undefined {
  for (const item of items) {
    const refusal = refuse(item)
    if (refusal !== undefined) return refusal
  }
  return undefined
}
