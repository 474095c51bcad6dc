// What can become of a call, in the same words for every framework.

import type { Decision } from "../../runtime/grant.js"
import { deny } from "../../runtime/judge.js"
import { quote } from "../../runtime/text.js"

export function invalidInput(name: string): string {
  return `The input of ${quote(name)} is invalid.`
}

export function notAvailable(name: string): string {
  return `${quote(name)} is not available now.`
}

/** What became of a call that a person was asked about, in the framework's own way, and declined. */
export function declined(reason = "This call was not approved."): Decision {
  return deny("not-approved", reason)
}

export function isMcpError(result: unknown): boolean {
  return Object(result).isError === true
}

/** Text that is no JSON stays text, which has none of the fields that anyone asks for. */
export function parsed(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    return json
  }
}
