import type { Node } from "jsonc-parser"
import type { Edit } from "../../../review/lint.js"
import type { Entry, Field } from "../project/front-matter.js"
import type { Rewriter } from "./report.js"
import type { SettingsFile } from "./settings-file.js"

const cut = (source: string, start: number, end: number): Edit => ({
  at: start,
  was: source.slice(start, end),
  text: "",
})

/** Rewrites a string, be it a key or a value, or removes an item of a list. */
export function jsonRewriter({ text, stored, fault }: SettingsFile, node: Node, index = 0): Rewriter {
  return (rewrite) => {
    // Between the items of a file that is not JSON there may be comments.
    if (fault && rewrite === "") return undefined
    const end = node.offset + node.length
    if (rewrite !== "") return stored({ ...cut(text, node.offset, end), text: JSON.stringify(rewrite) })
    const siblings = node.parent?.children ?? []
    const [previous, next] = [siblings[index - 1], siblings[index + 1]]
    if (next) return stored(cut(text, node.offset, next.offset))
    if (previous) return stored(cut(text, previous.offset + previous.length, end))
    const { offset, length } = node.parent as Node
    return stored(cut(text, offset + 1, offset + length - 1))
  }
}

export function keyRewriter(source: string, { key, keyStart }: Field): Rewriter {
  return (text) => (source.startsWith(key, keyStart) ? { at: keyStart, was: key, text } : undefined)
}

/** Text that means the same to YAML in every style, once it stands after a letter. */
const HARMLESS = /^[A-Za-z](?:[\w ()*./~=@-]|:(?! ))*$/

/** Rewrites or removes an entry of a list in front matter. Some other entry must stay. */
export function entryRewriter(source: string, field: Field | undefined, entry: Entry): Rewriter {
  return (rewrite) => {
    const { text: was, offset: at } = entry
    const end = at + was.length
    if (!field || !source.startsWith(was, at)) return undefined
    // An anchor or a tag may stand before the entry, and an alias elsewhere would change with it.
    const before = source.slice(field.start, at)
    if (before.length > 4096 || /(^|[\s[,])[&!]/.test(before)) return undefined
    if (/#[^\n]*$/.test(before)) return undefined
    if (rewrite !== "")
      return HARMLESS.test(rewrite) && !rewrite.includes("---") ? { at, was, text: rewrite } : undefined

    const after = source.slice(end, end + 4096)
    const [lead] = /(?<=\n)[ \t]*- +["']?$/.exec(before) ?? []
    const [rest] = /^["']?[ \t]*\r?\n/.exec(after) ?? []
    const isItem = field.list?.items.some(
      ({ value, start }) => value === was && at - start <= 1 && at >= start,
    )
    if (isItem && lead && rest) return cut(source, at - lead.length, end + rest.length)
    const quotes = isItem && /["']$/.test(before) ? 1 : 0
    const [comma] = /^, *(?=["']?[A-Za-z])/.exec(after.slice(quotes)) ?? []
    if (comma) return cut(source, at - quotes, end + quotes + comma.length)
    const [earlier] = /(?<=\S), *$/.exec(before.slice(0, before.length - quotes)) ?? []
    return earlier ? cut(source, at - quotes - earlier.length, end + quotes) : undefined
  }
}
