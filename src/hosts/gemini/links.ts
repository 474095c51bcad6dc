// Without ripgrep, Gemini tries grep, and if that fails it reads each file itself. That last search follows links.

import { readdirSync } from "node:fs"
import { join } from "node:path"
import { kindAt } from "../../limits/fs/folder.js"
import type { Search } from "../coding/searches.js"

/** It skips these, and no agent writes them. */
const SKIPPED = ["node_modules", ".git"]

/** A link below `top` by which a search for the files of `pattern` could get at what its agent may not read. */
export function strayLink(search: Search, top: string, pattern: string): string | undefined {
  // A first "**" enters no link to a folder, and any other part of a pattern may.
  const entersLinks = pattern.replace(/^\*\*\//, "").includes("/")
  const [isReadable, mayMatch = () => true] = [search.allows("path"), search.matcher()]
  const folders = isReadable(top) && kindAt(top) === "folder" ? [top] : []
  for (const folder of folders) {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name)
      if (entry.isDirectory() && !SKIPPED.includes(entry.name)) folders.push(path)
      const kind = entry.isSymbolicLink() && kindAt(path)
      if (kind === "folder" ? entersLinks : kind && mayMatch(path) && !isReadable(path)) return path
    }
  }
  return undefined
}
