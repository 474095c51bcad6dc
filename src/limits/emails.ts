import {
  checkFromContext,
  compareLists,
  describeReference,
  type FromContext,
  isFromContext,
  orFromContext,
} from "../runtime/context.js"
import { shape, standardised } from "../runtime/readers.js"
import type { Check, LimitKind } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import type { OfferKeys, Placed, PutOff, Site } from "./completion-types.js"
import { onEach, onText } from "./value-check.js"

const LONGEST_ADDRESS = 254
// Quotes, "%", "!" and "=?" can each make a mail system deliver to another address than the one that is read here.
const ENTRY = /^([\w.+'#$&/=-]*)@[a-z\d-]+(\.[a-z\d-]+)*$/i

export interface Emails<Given = readonly string[] | FromContext> {
  readonly emails: Given
}

/** One plain address, or a list of them. An entry is an address, or `@example.com` for a whole domain. */
export function emails<Given extends readonly string[] | FromContext, At extends Site = Site>(
  allowed: Given | OfferKeys<At, "string">,
): Placed<Emails<Given>, At>
export function emails<Any>(...none: [never, never, never]): PutOff<Any>
export function emails(allowed: unknown): object {
  return Object.freeze({ emails: allowed })
}

const readEntries = standardised(
  'an address such as "ann@example.com", or a domain such as "@example.com",',
  (text) => ENTRY.test(text) && [text.toLowerCase()],
)

const isAddress = (text: string): boolean => Boolean(ENTRY.exec(text)?.[1])

export const emailsKind: LimitKind<Emails> = {
  key: "emails",
  type: "string",
  read: shape<Emails>({ emails: orFromContext(readEntries) }, ["emails"]),
  check: ({ emails: entries }) =>
    isFromContext(entries)
      ? checkFromContext<string>(entries, (list) =>
          among(list.filter(isAddress).map((text) => text.toLowerCase())),
        )
      : among(entries),
  describe: ({ emails: entries }) =>
    `addresses among ${isFromContext(entries) ? describeReference(entries) : quoteAll(entries) || "none"}`,
  compare: (narrow, wide) =>
    compareLists(narrow.emails, wide.emails, (old, now) => {
      const allows = matcher(old)
      return now.filter((entry) => !allows(entry))
    }),
}

function among(entries: readonly string[]): Check {
  const allows = matcher(entries)
  return onEach(
    onText(LONGEST_ADDRESS, (text) => {
      if (!isAddress(text)) return `${quote(text)} is not one plain address`
      return allows(text.toLowerCase()) ? undefined : `it is ${quote(text)}`
    }),
  )
}

function matcher(entries: readonly string[]): (address: string) => boolean {
  const known = new Set(entries)
  return (address) => known.has(address) || known.has(address.slice(address.indexOf("@")))
}
