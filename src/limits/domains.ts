import { quote } from "../runtime/text.js"
import { onText, type ValueCheck } from "./value-check.js"

const LONGEST_URL = 16_384

export function domainsCheck(hosts: readonly string[]): ValueCheck {
  const exact = new Set(hosts)
  const suffixes = hosts.filter((host) => host.startsWith("*.")).map((host) => host.slice(1))
  return onText(LONGEST_URL, (text) => {
    // URL parsers disagree on where the host ends around a backslash, or without the two slashes.
    const url =
      /^https?:\/\/[^/]/i.test(text) && !/[\\\p{Cc}]/u.test(text) && URL.canParse(text) && new URL(text)
    if (!url) return "it is not a plain http or https URL"
    const host = url.hostname.replace(/\.$/, "")
    if (exact.has(host) || suffixes.some((suffix) => host.endsWith(suffix))) return undefined
    return `its host is ${quote(host)}`
  })
}
