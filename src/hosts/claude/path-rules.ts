import { existsSync } from "node:fs"
import path from "node:path"
import { leavesFolder } from "../../limits/fs/split-glob.js"
import { protectedFiles } from "../../registry/protected-files.js"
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

/** A hook sees only where a search starts. These rules keep the excepted files out of its results. */
export function exceptionRules(team: Team, cwd: string): string[] {
  return (
    team.members
      .filter((member) => member.can("Grep") || member.can("Glob"))
      .flatMap((member) => member.agent.data.files?.except ?? [])
      .map((glob) => (leavesFolder(glob) ? absolute(cwd, glob) : `./${glob.replace(/^\.\//, "")}`))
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
