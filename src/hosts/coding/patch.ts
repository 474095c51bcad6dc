// What an apply_patch text does, in the registry's terms. Codex, Copilot and opencode share the format, but each parses
// it in its own way, so a text that two of them could read differently is not read at all.

import type { Attempt } from "./gate.js"

/** Why a patch of no calls is refused. */
export const UNREADABLE_PATCH =
  'toolcrib cannot tell which files this patch changes. Start each header, such as "*** Update File: path", at the start of its own line, with nothing after the path.'

const HEADER =
  /^\*\*\* (Add File|Delete File|Update File|Move to): (?![\s\p{C}])([^\p{C}\p{Zl}\p{Zp}]*[^\s\p{C}])$/u
const MARKER = /^\*\*\* (Begin Patch|End Patch|End of File)\s*$/
/** Some parsers trim a line first, and some end one at a lone carriage return. */
const MAY_BE_HEADER = /^\*\*\*|(^|[\r\u0085\u2028\u2029])[\s\p{C}]*\*\*\*\s*(add|delete|update|move)\b/iu

interface Section {
  readonly action: string
  readonly path: string
  readonly lines: string[]
  to?: string
}

/**
 * Adding or deleting a file is a `Write`, and updating one an `Edit`. A move also reads and deletes the old file and
 * writes the new one. Gives no call for a text that is not clearly a patch.
 */
export function patchCalls(patch: unknown): Attempt["calls"] {
  if (typeof patch !== "string") return []
  const sections: Section[] = []
  for (const line of patch.trim().split(/\r?\n/)) {
    const [, action, path] = HEADER.exec(line) ?? []
    const last = sections.at(-1)
    if (action === "Move to") {
      if (last?.action !== "Update File" || last.to !== undefined) return []
      last.to = path as string
    } else if (action && path) sections.push({ action, path, lines: [] })
    else if (!MAY_BE_HEADER.test(line)) last?.lines.push(line)
    else if (!MARKER.test(line)) return []
  }
  return sections.flatMap(callsOf)
}

function callsOf({ action, path, lines, to }: Section): Attempt["calls"] {
  const text = (marks: RegExp): string =>
    lines.flatMap((line) => (marks.test(line) ? line.slice(1) : [])).join("\n")
  const write = (file_path: string, content: string) => ({ tool: "Write", input: { file_path, content } })
  if (action !== "Update File") return [write(path, text(/^\+/))]
  const [old_string, new_string] = [text(/^[ -]|^$/), text(/^[ +]|^$/)]
  const edit = { tool: "Edit", input: { file_path: path, old_string, new_string } }
  if (to === undefined) return [edit]
  return [{ tool: "Read", input: { file_path: path } }, edit, write(path, ""), write(to, new_string)]
}
