import { isMap, isScalar, isSeq, type ParsedNode } from "yaml"
import { isRecord } from "../../../runtime/lists.js"
import { type Fault, readLooseYaml } from "./loose-yaml.js"
import { splitRules } from "./rule.js"

const LARGEST_FRONT_MATTER = 256 * 1024

/** A value, and the offsets in the file between which it is written. */
export interface Written {
  readonly value: unknown
  readonly start: number
  readonly end: number
}

export interface Field {
  readonly key: string
  readonly keyStart: number
  /** From just after the colon to the last character of the value. */
  readonly start: number
  readonly end: number
  readonly list?: { readonly flow: boolean; readonly items: readonly Written[] }
}

export interface FrontMatter {
  readonly values: Readonly<Record<string, unknown>>
  /** In the order written. Of two with one key, the last counts. */
  readonly fields: readonly Field[]
  /** The offset of the `---` that ends it. */
  readonly end: number
}

/** The front matter of a Markdown file as Claude reads it, or `undefined` if Claude sees none. */
export function readFrontMatter(text: string): FrontMatter | (Fault & { end?: number }) | undefined {
  const start = /^\uFEFF?---\s*\n/.exec(text)?.[0].length
  if (start === undefined) return undefined
  // Claude Code 2.1.358 ends it at the next three hyphens, even in the middle of a line.
  const end = text.indexOf("---", start)
  if (end < 0) return { fault: 'no "---" closes it', offset: 0 }
  if (Buffer.byteLength(text.slice(start, end)) > LARGEST_FRONT_MATTER)
    return { fault: `it is larger than ${LARGEST_FRONT_MATTER} bytes`, offset: 0, beyondLimit: true }

  const yaml = readLooseYaml(text.slice(start, end))
  if ("fault" in yaml) return { ...yaml, offset: start + yaml.offset, end }
  const { contents } = yaml.document
  if (!isMap(contents) || !isRecord(yaml.value)) return { values: {}, fields: [], end }

  const inFile = (offset: number): number => start + yaml.original(offset)
  const endOf = (node: ParsedNode | null, from: number): number =>
    from + text.slice(from, node ? inFile(node.range[1]) : from).trimEnd().length
  const written = (node: ParsedNode): Written => {
    const from = inFile(node.range[0])
    return { value: isScalar(node) ? node.value : undefined, start: from, end: endOf(node, from) }
  }
  const fields = contents.items.flatMap(({ key, value }): Field | [] => {
    if (!isScalar(key) || typeof key.value !== "string") return []
    const { start: keyStart, end: keyEnd } = written(key)
    const from = keyEnd + (/^[ \t]*:/.exec(text.slice(keyEnd, end))?.[0].length ?? 0)
    const list = isSeq<ParsedNode>(value)
      ? { flow: value.flow === true, items: value.items.filter((item) => item.range).map(written) }
      : undefined
    const last = list && !list.flow ? list.items.at(-1)?.end : undefined
    return { key: key.value, keyStart, start: from, end: last ?? endOf(value, from), list }
  })
  return { values: yaml.value, fields, end }
}

export function fieldOf({ fields }: FrontMatter, key: string): Field | undefined {
  return fields.findLast((field) => field.key === key)
}

/** One name or rule of a list such as `tools`. */
export interface Entry {
  readonly text: string
  readonly offset: number
}

/** The entries of the list under `key`, as Claude splits them. */
export function entriesUnder(key: string, source: string, frontMatter: FrontMatter): readonly Entry[] {
  const field = fieldOf(frontMatter, key)
  const lists = [frontMatter.values[key]].flat()
  const items = field?.list?.items.length === lists.length ? field.list.items : undefined
  return lists.flatMap((value, at) => {
    const { start = 0, end = 0 } = items?.[at] ?? field ?? {}
    let rest = items || at === 0 ? source.slice(start, end) : ""
    return splitRules(typeof value === "string" ? value : "").map((text) => {
      // An entry that YAML folded or unescaped is not in the file as it stands here.
      const found = rest.indexOf(text)
      const offset = found < 0 ? start : end - rest.length + found
      rest = found < 0 ? "" : rest.slice(found + text.length)
      return { text, offset }
    })
  })
}
