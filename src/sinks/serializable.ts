import type { DecisionEvent } from "../runtime/guard-types.js"
import { dictionary } from "../runtime/lists.js"

type Input = DecisionEvent["input"]

/** An input that `JSON.stringify` accepts. One odd argument costs neither the others nor the event. */
export function serializable(input: Input): Input {
  try {
    JSON.stringify(input)
    return input
  } catch {
    return dictionary(Object.keys(input).map((name) => [name, repaired(input, name)]))
  }
}

function repaired(input: Input, name: string): unknown {
  const ancestors: unknown[] = []
  function replace(this: unknown, _key: string, value: unknown): unknown {
    if (typeof value === "bigint") return String(value)
    if (typeof value !== "object" || value === null) return value
    ancestors.length = ancestors.indexOf(this) + 1
    if (ancestors.includes(value)) return "[circular]"
    ancestors.push(value)
    return value
  }
  try {
    const json: string | undefined = JSON.stringify(input[name], replace)
    return json && JSON.parse(json)
  } catch {
    return "[unreadable]"
  }
}
