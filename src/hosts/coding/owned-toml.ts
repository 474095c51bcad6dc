// The same as owned-settings.ts for a TOML file. Each setting is one line, which a comment marks as toolcrib's.

import { isDeepStrictEqual } from "node:util"
import { parse, type TomlError } from "smol-toml"
import { ProjectError } from "../../project/project-error.js"
import { isRecord } from "../../runtime/lists.js"
import { printable } from "../../runtime/text.js"
import { type Edited, type Setting, valueAt } from "./owned-settings.js"

const MARK = "# toolcrib generate"

const keyOf = (name: string): string => (/^[\w-]+$/.test(name) ? name : inline(name))

/** The library writes tables under headers, which take several lines. */
function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`
  if (!isRecord(value)) return JSON.stringify(value).replaceAll("\x7f", "\\u007f")
  const lines = Object.entries(value).map(([key, inner]) => tomlLine({ path: [key], value: inner }))
  return `{ ${lines.join(", ")} }`
}

export function tomlLine({ path, value }: Setting): string {
  return `${path.map(keyOf).join(".")} = ${inline(value)}`
}

const isOurs = (line: string): boolean => line.trimEnd().endsWith(MARK)

/** Empty lines take their place, so that a fault is told at its own line. */
export function withoutOwnLines(text: string): string {
  return text.replace(/[^\n]+/g, (line) => (isOurs(line) ? "" : line))
}

/** Plain data. Throws a `ProjectError` if the text is not TOML. */
export function readToml(file: string, text: string): unknown {
  try {
    return structuredClone(parse(text.replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" }))
  } catch (error) {
    const { line, column, message } = error as TomlError
    throw new ProjectError([
      { file, line, column, message: printable(message.replace(/\n.*/s, "")), hint: "Mend it." },
    ])
  }
}

/** Takes out the marked lines, and puts in what is missing. Throws if the user's own key is in the way. */
export function withTomlSettings(
  file: string,
  before: string | undefined,
  wanted: readonly Setting[],
): Edited {
  const mark = before?.startsWith("\uFEFF") ? "\uFEFF" : ""
  const newline = before?.includes("\r\n") ? "\r\n" : "\n"
  const all = (before ?? "").slice(mark.length).split(/(?<=\n)/)
  let lines = all.filter((line) => !isOurs(line))
  const read = (some: readonly string[]): unknown => {
    try {
      return readToml(file, some.join(""))
    } catch {
      return undefined
    }
  }
  const theirs = readToml(file, withoutOwnLines(before ?? ""))
  const owned = wanted.filter(({ path, value }) => !isDeepStrictEqual(valueAt(theirs, path), value))

  for (const { path, value } of [...owned].reverse()) {
    // A key goes at the top, or under the header of a table that the user has opened. The parser tells which.
    const starts = [0, ...lines.flatMap((line, at) => (/^\s*\[/.test(line) ? at + 1 : []))]
    const tries = starts.flatMap((at) =>
      path.map((_, depth) => [
        ...lines.slice(0, at).map((line) => (line.endsWith("\n") ? line : line + newline)),
        `${tomlLine({ path: path.slice(depth), value })} ${MARK}${newline}`,
        ...lines.slice(at),
      ]),
    )
    const fitting = tries.find((each) => isDeepStrictEqual(valueAt(read(each), path), value))
    if (!fitting) {
      const message = `toolcrib must set ${path.join(".")}, which has another value, or is in an inline table`
      throw new ProjectError([{ file, message, hint: "Remove yours, or give that table a header." }])
    }
    lines = fitting
  }
  // A formatter may have laid ours out.
  if (all.filter(isOurs).length === owned.length && isDeepStrictEqual(read(all), read(lines)))
    return { text: before, owned }
  return { text: lines.join("").trim() ? mark + lines.join("") : undefined, owned }
}
