import { existsSync, realpathSync, statSync } from "node:fs"
import { basename, dirname, join, sep } from "node:path"
import type * as Effect from "effect/Effect"
import { dir, up } from "empathic/find"
import { attempt, entriesOf } from "../../../project/files.js"
import type { CannotRunError } from "../../../project/project-error.js"

export const CLAUDE_FOLDER = ".claude"
export const AGENTS_FOLDER = join(CLAUDE_FOLDER, "agents")
export const SKILL_FILE = "SKILL.md"

/** The nearest folder that has a `.claude`, from `cwd` up to the top of its repository. Else `cwd`. */
export function claudeRoot(cwd: string): string {
  const git = up(".git", { cwd })
  const found = dir(CLAUDE_FOLDER, { cwd, last: git && dirname(git) })
  return found ? dirname(found) : cwd
}

/** The `.claude/agents` that a file lies in, at any depth. */
export function agentsFolderOf(file: string): string | undefined {
  const at = file.lastIndexOf(sep + AGENTS_FOLDER + sep)
  return at < 0 ? undefined : file.slice(0, at) + sep + AGENTS_FOLDER
}

/** The Markdown files under a folder. Like Claude, it follows links and looks into hidden folders. */
export function agentFilesIn(folder: string): Effect.Effect<readonly string[], CannotRunError> {
  return attempt(`read ${folder}`, () => markdownUnder(folder))
}

const KINDS = ["agents", "commands", "skills"] as const
type MarkdownKind = (typeof KINDS)[number]

/** Which of Claude's folders a folder is, or lies in. Outside a `.claude`, as in a plugin, only a near one counts. */
function kindOfFolder(folder: string): MarkdownKind | undefined {
  const names = folder.split(sep)
  const at = names.lastIndexOf(CLAUDE_FOLDER)
  const telling = [at < 0 ? undefined : names[at + 1], names.at(-1), names.at(-2)]
  return telling.map((name) => KINDS.find((kind) => kind === name)).find(Boolean)
}

export function kindOf(file: string): MarkdownKind | "settings" {
  if (!/\.md$/i.test(file)) return "settings"
  return kindOfFolder(dirname(file)) ?? (basename(file) === SKILL_FILE ? "skills" : "agents")
}

/** The files that a path stands for: a file, a project, a `.claude`, or a folder of agents, commands or skills. */
export function claudeFilesAt(path: string): Effect.Effect<readonly string[], CannotRunError> {
  return attempt(`read ${path}`, () => {
    if (!statSync(path).isDirectory()) return /\.(md|json)$/i.test(path) ? [path] : []
    const isProject = existsSync(join(path, CLAUDE_FOLDER))
    const kind = isProject || basename(path) === CLAUDE_FOLDER ? undefined : kindOfFolder(path)
    if (kind === "skills" && basename(path) === kind) return skillsIn(path)
    if (kind && kind !== "skills" && (basename(path) === kind || path.includes(sep + CLAUDE_FOLDER + sep)))
      return markdownUnder(path)
    const folder = isProject ? join(path, CLAUDE_FOLDER) : path
    const settings = entriesOf(folder).filter(({ name }) => /^settings.*\.json$/.test(name))
    return [
      ...settings.map(({ name }) => join(folder, name)),
      ...markdownUnder(join(folder, "agents")),
      ...markdownUnder(join(folder, "commands")),
      ...skillsIn(join(folder, "skills")),
      ...skillFilesOf(folder),
    ]
  })
}

/** With the Markdown files that lie loose there, which may be meant as skills. */
function skillsIn(folder: string): string[] {
  return entriesOf(folder).flatMap(({ name }) => {
    const path = join(folder, name)
    return /\.md$/i.test(name) && isFile(path) ? path : skillFilesOf(path)
  })
}

function skillFilesOf(skill: string): string[] {
  const named = entriesOf(skill).filter(({ name }) => name.toLowerCase() === SKILL_FILE.toLowerCase())
  return named.map(({ name }) => join(skill, name)).filter(isFile)
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile()
}

function markdownUnder(folder: string, seen: Set<string> = new Set()): string[] {
  const entries = entriesOf(folder)
  if (entries.length === 0) return []
  const real = realpathSync(folder)
  if (seen.has(real)) return []
  seen.add(real)
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name)
    const kind = entry.isSymbolicLink() && existsSync(path) ? statSync(path) : entry
    if (kind.isDirectory()) return markdownUnder(path, seen)
    return kind.isFile() && /\.md$/i.test(entry.name) ? path : []
  })
}
