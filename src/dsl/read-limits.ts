import { fileAccessOf } from "../runtime/file-tools.js"
import { dictionary, isRecord } from "../runtime/lists.js"
import type { Limit } from "../runtime/policy-data.js"
import { inside, type Place } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import type { AgentSpec } from "./policy.js"
import { readPaths } from "./read-globs.js"
import type { Reading } from "./reading.js"

export const SHELLS = ["Bash", "Monitor"]

/** Does this limit hold a command line? One that is judged as a path or a URL can go on with "; rm". */
export function holdsShell(limit: Limit | undefined): boolean {
  return limit !== undefined && ("commands" in limit || "oneOf" in limit)
}

export function readLimits(this: Reading, place: Place, value: unknown): AgentSpec["limits"] {
  const byTool = Object.entries(this.fields(place, value)).map(([tool, limits]) => {
    const at = inside(place, tool)
    this.index.check(this, at, tool)
    const args = this.index.specs.get(tool)?.args
    const byArgument = Object.entries(this.fields(at, limits)).map(([argument, given]) => {
      const here = { ...inside(at, argument), where: `the limits on ${quote(tool)} of ${place.where}` }
      if (args && !args.includes(argument))
        this.unknown(here, "argument", argument, args, `It takes ${args.join(", ") || "none"}.`)
      const limit = readLimit(this, here, given)
      if (tool === "PowerShell" && "commands" in limit) this.add(here, "commands can judge bash syntax only")
      if ([...SHELLS, "PowerShell"].includes(tool) && argument === "command" && !holdsShell(limit)) {
        this.add(here, "only commands() or oneOf() can limit a command line")
      }
      // A search shows what lies below its path, and Glob's pattern can name another folder.
      const unsure = "paths" in limit || (tool === "Glob" && argument === "path")
      if (fileAccessOf(tool) === "search" && unsure) {
        const hint = "Use files: { read: [...], except: [...] }, which binds what a search shows."
        this.add(here, "this cannot keep a search to its paths", { hint })
      }
      return [argument, limit] as const
    })
    return [tool, dictionary(byArgument)] as const
  })
  return dictionary(byTool)
}

function readLimit(reading: Reading, place: Place, value: unknown): Limit {
  const kinds = isRecord(value) ? value : {}
  if ("commands" in kinds) return reading.shape(place, value, { commands: readCommands }, ["commands"])
  if ("domains" in kinds) return reading.shape(place, value, { domains: readDomains }, ["domains"])
  if ("oneOf" in kinds) return reading.shape(place, value, { oneOf: readValues }, ["oneOf"])
  if ("paths" in kinds) return readPaths(reading, place, value)
  reading.expected(place, "commands(), paths(), domains() or oneOf()", value)
  return { oneOf: [] }
}

function readCommands(this: Reading, place: Place, value: unknown): readonly string[] {
  return this.each(
    place,
    value,
    'plain words such as "git status", or "git diff *" for further arguments,',
    (text) => {
      const words = text.trim().split(/[ \t]+/)
      const fixed = words.length > 1 && words.at(-1) === "*" ? words.slice(0, -1) : words
      return fixed.every((word) => /^(?!~)[\p{L}\p{N}_@%+=:,./~^-]+$/u.test(word)) && [words.join(" ")]
    },
  )
}

function readDomains(this: Reading, place: Place, value: unknown): readonly string[] {
  return this.each(place, value, 'a host such as "example.com" or "*.example.com"', (text) => {
    const [, subdomains = "", host] = /^(\*\.)?([^\s*/:@?#\\]+|\[[\da-f:]+\])$/i.exec(text) ?? []
    const url = `http://${host}`
    return host !== undefined && URL.canParse(url) && [subdomains + new URL(url).hostname.replace(/\.$/, "")]
  })
}

function readValues(this: Reading, place: Place, value: unknown): readonly (string | number | boolean)[] {
  const values = this.list(place, value, (item) => {
    const plain = typeof item === "string" || typeof item === "boolean" || Number.isFinite(item)
    if (!plain) this.expected(place, "a string, a number or a boolean", item)
    return item as string | number | boolean
  })
  return Object.freeze([...new Set(values)].sort())
}
