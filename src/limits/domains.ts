import { shape, standardised } from "../runtime/readers.js"
import type { LimitKind } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import { onEach, onText } from "./value-check.js"

const LONGEST_URL = 16_384

export interface Domains {
  readonly domains: readonly string[]
}

/** An http or https URL on one of these hosts. `*.example.com` stands for the subdomains. */
export function domains(hosts: readonly string[]): Domains {
  return Object.freeze({ domains: hosts })
}

const readHosts = standardised('a host such as "example.com" or "*.example.com"', (text) => {
  const [, subdomains = "", host] = /^(\*\.)?([^\s*/:@?#\\]+|\[[\da-f:]+\])$/i.exec(text) ?? []
  const url = `http://${host}`
  return host !== undefined && URL.canParse(url) && [subdomains + hostOf(url)]
})

export const domainsKind: LimitKind<Domains> = {
  key: "domains",
  read: shape<Domains>({ domains: readHosts }, ["domains"]),
  check(limit) {
    const allows = matcher(limit)
    return onEach(
      onText(LONGEST_URL, (text) => {
        // URL parsers disagree on where the host ends around a backslash, or without the two slashes.
        if (!/^https?:\/\/[^/]/i.test(text) || /[\\\p{Cc}]/u.test(text) || !URL.canParse(text))
          return "it is not a plain http or https URL"
        const host = hostOf(text)
        return allows(host) ? undefined : `its host is ${quote(host)}`
      }),
    )
  },
  describe: (limit) => `URLs on ${quoteAll(limit.domains) || "no host"}`,
  compare(narrow, wide) {
    const allows = matcher(narrow)
    return { allows: wide.domains.filter((host) => !allows(host)) }
  },
}

function hostOf(url: string): string {
  return new URL(url).hostname.replace(/\.$/, "")
}

function matcher({ domains: hosts }: Domains): (host: string) => boolean {
  const exact = new Set(hosts)
  const suffixes = hosts.filter((host) => host.startsWith("*.")).map((host) => host.slice(1))
  return (host) => exact.has(host) || suffixes.some((suffix) => host.endsWith(suffix))
}
