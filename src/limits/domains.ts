import {
  checkFromContext,
  compareLists,
  describeReference,
  type FromContext,
  isFromContext,
  orFromContext,
} from "../runtime/context.js"
import { type Reader, shape, standardised } from "../runtime/readers.js"
import type { Check, LimitKind } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import type { OfferKeys, Placed, PutOff, Site } from "./completion-types.js"
import { onEach, onText } from "./value-check.js"

const LONGEST_URL = 16_384

export interface Domains<Given = readonly string[] | FromContext> {
  readonly domains: Given
}

/** An http or https URL on one of these hosts. `*.example.com` stands for the subdomains. */
export function domains<Given extends readonly string[] | FromContext, At extends Site = Site>(
  hosts: Given | OfferKeys<At, "string">,
): Placed<Domains<Given>, At>
export function domains<Any>(...none: [never, never, never]): PutOff<Any>
export function domains(hosts: unknown): object {
  return Object.freeze({ domains: hosts })
}

function formsOf(text: string): readonly string[] | false {
  const [, subdomains = "", host] = /^(\*\.)?([^\s*/:@?#\\]+|\[[\da-f:]+\])$/i.exec(text) ?? []
  const url = `http://${host}`
  return host !== undefined && URL.canParse(url) && [subdomains + hostOf(url)]
}

export const readHosts: Reader<readonly string[]> = standardised(
  'a host such as "example.com" or "*.example.com"',
  formsOf,
)

export const domainsKind: LimitKind<Domains> = {
  key: "domains",
  type: "string",
  read: shape<Domains>({ domains: orFromContext(readHosts) }, ["domains"]),
  check: ({ domains: hosts }) =>
    isFromContext(hosts)
      ? checkFromContext<string>(hosts, (list) =>
          onHosts(list.flatMap((text) => formsOf(text) || []).filter((host) => !host.includes("*"))),
        )
      : onHosts(hosts),
  describe: ({ domains: hosts }) =>
    `URLs on ${isFromContext(hosts) ? describeReference(hosts) : quoteAll(hosts) || "no host"}`,
  compare: (narrow, wide) => compareLists(narrow.domains, wide.domains, hostsBeyond),
}

export function hostsBeyond(old: readonly string[], now: readonly string[]): readonly string[] {
  const allows = matcher(old)
  return now.filter((host) => !allows(host))
}

function onHosts(hosts: readonly string[]): Check {
  const allows = matcher(hosts)
  return onEach(
    onText(LONGEST_URL, (text) => {
      // URL parsers disagree on where the host ends around a backslash, or without the two slashes.
      if (!/^https?:\/\/[^/]/i.test(text) || /[\\\p{Cc}]/u.test(text) || !URL.canParse(text))
        return "it is not a plain http or https URL"
      const host = hostOf(text)
      return allows(host) ? undefined : `its host is ${quote(host)}`
    }),
  )
}

function hostOf(url: string): string {
  return new URL(url).hostname.replace(/\.$/, "")
}

function matcher(hosts: readonly string[]): (host: string) => boolean {
  const exact = new Set(hosts)
  const suffixes = hosts.filter((host) => host.startsWith("*.")).map((host) => host.slice(1))
  return (host) => exact.has(host) || suffixes.some((suffix) => host.endsWith(suffix))
}
