// Gemini's glob follows links. So does its grep where it reads each file itself: without ripgrep, after grep has failed.

import { existsSync, readdirSync, realpathSync } from "node:fs"
import { join } from "node:path"
import { kindAt } from "../../limits/fs/folder.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { quote } from "../../runtime/text.js"
import type { Translation } from "../coding/built-ins.js"
import { Search } from "../coding/searches.js"

/** It skips these, and no agent writes them. */
const SKIPPED = ["node_modules", ".git"]

/** Why a call of this built-in is refused, if a link could lead it to what its agent may not read. */
export function linkRefusal(
  grant: CompiledGrant,
  name: string,
  { calls: [call] }: Translation,
  root: string,
): string | undefined {
  const search =
    call && ["glob", "grep_search"].includes(name) && Search.of([grant], call.tool, call.input, root)
  const link = search && strayLink(search)
  return link
    ? `Gemini might follow the link ${quote(link)}. Give a folder or a pattern that leaves it out.`
    : undefined
}

function strayLink(search: Search): string | undefined {
  // A first "**" enters no link to a folder, and any other part of a pattern may.
  const entersLinks = String(search.pattern ?? "")
    .replace(/^\*\*\//, "")
    .includes("/")
  const [isReadable, isWhole, mayMatch] = [search.allows("path"), search.allows("contents"), search.matcher()]
  const linked = new Set<string>()
  /** Several links may lead to a folder, so behind one the pattern rules nothing out. */
  const walk = (folder: string, isLinked: boolean): string | undefined => {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name)
      const kind = entry.isSymbolicLink() && existsSync(path) && kindAt(path)
      if (kind && (isLinked || !mayMatch || mayMatch(path)) && !isReadable(path)) return path
      const enters = kind === "folder" && entersLinks && !linked.has(realpathSync(path))
      if (enters && !isWhole(path)) return path
      if (enters) linked.add(realpathSync(path))
      const isWalked = enters || (entry.isDirectory() && !SKIPPED.includes(entry.name))
      const found = isWalked ? walk(path, isLinked || enters) : undefined
      if (found) return found
    }
    return undefined
  }
  return search.isReadableFolder() ? walk(search.start, false) : undefined
}
