// A host's settings file is the user's. `generate` changes only the keys that it wrote, and keeps the file's layout.

import { isDeepStrictEqual } from "node:util"
import {
  applyEdits,
  findNodeAtLocation,
  modify,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser"
import { ProjectError } from "../../project/project-error.js"
import { groupBy, isRecord } from "../../runtime/lists.js"
import { printable } from "../../runtime/text.js"

/** One thing that a settings file must say. */
export interface Setting {
  readonly path: readonly string[]
  readonly value: unknown
  /** `value` is one item of the list at `path`, beside the user's own. Items keep their order. */
  readonly item?: true
}

export interface Edited {
  /** `undefined` if nothing is left of the file. */
  readonly text: string | undefined
  /** Those of the wanted settings that the user had not written already. */
  readonly owned: readonly Setting[]
}

export function valueAt(data: unknown, path: readonly string[]): unknown {
  return path.reduce(
    (outer, key) => (isRecord(outer) && Object.hasOwn(outer, key) ? outer[key] : undefined),
    data,
  )
}

const among = (list: readonly unknown[], value: unknown): boolean =>
  list.some((each) => isDeepStrictEqual(each, value))

/** Takes out what was `owned` and is no longer `wanted`, and puts in what is missing. Throws if the user's own key is in the way. */
export function withSettings(
  file: string,
  before: string | undefined,
  wanted: readonly Setting[],
  owned: readonly Setting[],
): Edited {
  const mark = before?.startsWith("\uFEFF") ? "\uFEFF" : ""
  let text = before?.trim() ? before.slice(mark.length) : "{}\n"
  const fail = (message: string, hint: string): never => {
    throw new ProjectError([{ file, message: printable(message), hint }])
  }
  const errors: ParseError[] = []
  if (!isRecord(parse(text, errors, { allowTrailingComma: true })) || errors[0])
    fail(
      `it is not a JSON object${errors[0] ? `: ${printParseErrorCode(errors[0].error)} on line ${text.slice(0, errors[0].offset).split("\n").length}` : ""}`,
      "Mend it.",
    )

  const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  "
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length }
  const current = (path: readonly string[]): unknown => valueAt(parse(text), path)
  const set = (path: readonly (string | number)[], value: unknown): void => {
    // When jsonc-parser 3.3 removes a list's last item, it keeps the character before the bracket.
    const list = value === undefined && findNodeAtLocation(parseTree(text) as Node, path.slice(0, -1))
    const end = list && list.type === "array" ? list.offset + list.length - 1 : 0
    if (end > 0 && /\S/.test(text.charAt(end - 1))) text = `${text.slice(0, end)} ${text.slice(end)}`
    text = applyEdits(text, modify(text, [...path], value, { formattingOptions }))
  }
  const inTheWay = (path: readonly string[]): never =>
    fail(`toolcrib must set ${path.join(".")}, which has another value, or stands twice`, "Remove yours.")

  const kept: Setting[] = []
  for (const group of groupBy([...wanted, ...owned], ({ path }) => JSON.stringify(path)).values()) {
    const { path, item } = group[0] as Setting
    const [now, old] = [wanted, owned].map((all) =>
      group.filter((each) => all.includes(each)).map(({ value }) => value),
    ) as [unknown[], unknown[]]
    const blocked = path.findIndex((_, end) => !isRecord(current(path.slice(0, end)) ?? {}))
    const found = current(path)
    if (blocked >= 0 || (item && !Array.isArray(found ?? []))) {
      const [key, kind] = blocked >= 0 ? [path.slice(0, blocked), "an object"] : [path, "a list"]
      if (now.length > 0) fail(`toolcrib must add to ${key.join(".")}`, `Write your value as ${kind}.`)
      continue
    }
    const present = item ? ((found ?? []) as unknown[]) : found === undefined ? [] : [found]
    const theirs =
      item || old.length === 0 || now.length === 0 ? present.filter((value) => !among(old, value)) : []
    const ours = now.filter((value) => !among(theirs, value))
    if (!item && ours.length > 0 && theirs.length > 0) inTheWay(path)
    kept.push(...ours.map((value) => ({ path, value, ...(item && { item }) })))
    if (
      isDeepStrictEqual(
        present.filter((value) => !theirs.includes(value)),
        ours,
      )
    )
      continue

    if (item) {
      for (const [at, value] of [...present.entries()].reverse())
        if (among(old, value)) set([...path, at], undefined)
      for (const value of ours) set([...path, -1], value)
    } else set(path, ours[0])
    if (now.some((value) => !among([current(path)].flat(item ? 1 : 0), value))) inTheWay(path)
    for (let end = path.length; ours.length === 0 && end > 0; end--) {
      const left = current(path.slice(0, end))
      if (typeof left === "object" && left !== null && Object.keys(left).length === 0)
        set(path.slice(0, end), undefined)
    }
  }
  const isEmpty = /^\s*\{\s*\}\s*$/.test(text)
  return { text: isEmpty ? (owned.length > 0 ? undefined : before) : mark + text, owned: kept }
}
