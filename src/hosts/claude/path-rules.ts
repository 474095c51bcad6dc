import { existsSync } from "node:fs"
import path from "node:path"
import { mayOverlap } from "../../limits/fs/glob-overlap.js"
import { leavesFolder, splitList } from "../../limits/fs/split-glob.js"
import { protectedFiles } from "../../registry/protected-files.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { without } from "../../runtime/lists.js"
import type { Team } from "./team.js"

/** A path as Claude's rules spell an absolute one: `//home/a`, and `//c/Users/a` on Windows. `glob` is put after it. */
export function absolute(folder: string, glob = ""): string {
  const windows = process.platform === "win32"
  const posix = (text: string): string =>
    windows ? text.replaceAll("\\", "/").replace(/^(\w):/, (_, drive) => `/${drive.toLowerCase()}`) : text
  const literal = posix(folder).replace(/[*?[\]]/g, "\\$&")
  return `/${path.posix.resolve(literal, posix(glob))}`
}

export function allowRule(tool: string, glob: string): string {
  return `${tool}(${glob.replace(/[\\()]/g, "\\$&")})`
}

/** For `disallowedTools`, which Claude splits at spaces and commas after any ")". A "?" denies no less. */
export function denyRule(tool: string, glob: string): string {
  return allowRule(tool, glob.replace(/[()]/g, "?"))
}

export const isSearcher = (grant: CompiledGrant): boolean => grant.can("Grep") || grant.can("Glob")

/**
 * A hook sees only where a search starts. These rules keep out of its results the files that are excepted or taken out
 * of `read`. A "!" rule spares a file from the rules before it, for the whole session.
 */
export function exceptionRules(members: readonly CompiledGrant[], cwd: string): string[] {
  const denials = members.flatMap(({ agent }) => {
    const { plain, negated } = splitList(agent.data.files?.except)
    return [
      ...plain.map((glob) => ({ glob, spared: negated })),
      ...splitList(agent.data.files?.read).negated.map((glob) => ({ glob, spared: [] })),
    ]
  })
  // A "!" rule reaches no absolute one, and the "?" that stands for a parenthesis would spare more.
  const spares = denials
    .flatMap(({ spared }) => spared)
    .filter((glob) => !leavesFolder(glob) && !/[()]/.test(glob))
  // Claude also reads "./name" as that name at any depth.
  const meeting = (glob: string): string[] =>
    spares.filter((each) => mayOverlap(glob.replace(/^\.\//, "**/"), each))
  const firm = denials
    .filter(
      ({ glob, spared }) =>
        leavesFolder(glob) ||
        glob.endsWith("/**") ||
        meeting(glob).length === 0 ||
        without(meeting(glob), spared).length > 0,
    )
    .map(({ glob }) => glob)
  const yielding = without(
    denials.map(({ glob }) => glob),
    firm,
  )
  const denying = (glob: string): string =>
    leavesFolder(glob) ? absolute(cwd, glob) : `./${glob.replace(/^\.\//, "")}`
  const globs = [
    // Claude keeps only the first of two equal rules. The space means nothing, and keeps a caller's own from being spared.
    ...yielding.map((glob) => `${denying(glob)} `),
    ...yielding.flatMap(meeting).map((glob) => `!${glob.replace(/^\.\//, "/")}`),
    ...firm.map(denying),
  ]
  return (
    [...new Set(globs)]
      // To a glob, app/[id] is also the folder of that very name.
      .flatMap((glob) => (/(?<!\\)\[/.test(glob) ? [glob, glob.replace(/(?<!\\)[[\]]/g, "\\$&")] : glob))
      .map((glob) => denyRule("Read", glob))
  )
}

/** Keeps the policy's own files unwritten where no hook does. `cwd` is where Claude is expected to start. */
export function protectionRules(team: Team, cwd: string): string[] {
  const { anywhere, project } = team.root.agent.policy.data.protected ?? protectedFiles()
  let top = cwd
  while (!existsSync(path.join(top, project[0] ?? "")) && top !== path.dirname(top)) top = path.dirname(top)
  const literal = (entry: string): string => absolute(`/${entry}`).slice(2)
  // Where the config is not to be found, the project may lie in any folder below.
  const places = (entry: string): string[] =>
    top === path.dirname(top)
      ? [`**/${literal(entry)}`]
      : [`/${literal(entry)}`, absolute(path.join(top, entry))]
  const globs = [...anywhere.map((entry) => `**/${literal(entry)}`), ...project.flatMap(places)]
  return [...new Set(globs)].flatMap((glob) => {
    const stem = glob.replace(/(\/index)?\.[cm]?[jt]sx?$/, "")
    const modules = stem === glob ? [] : ["[jt]s", "[cm][jt]s", "[jt]sx"].map((ending) => `${stem}.${ending}`)
    return [glob, ...modules].map((each) => denyRule("Edit", each))
  })
}
