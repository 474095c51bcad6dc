import { accessSync, constants, lstatSync, readdirSync, type Stats } from "node:fs"
import { userInfo } from "node:os"
import { basename, delimiter, dirname, isAbsolute, join } from "node:path"
import { below } from "../limits/fs/real-path.js"
import { SYSTEM_FOLDERS } from "../limits/shell/sandbox-needs.js"
import { attempt } from "./attempt.js"

/** The sandbox has its own, or none. */
export const KERNEL_FOLDERS: readonly string[] = ["/dev", "/proc", "/sys"]

/** Where the system's programs are, and those of Node.js and of the command's `PATH`. What is in `root` is for `files` to say. */
export function programFolders(root: string, path: string): readonly string[] {
  const onPath = path
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && basename(folder) === "bin" && below(root, folder) === undefined)
  const installed = [dirname(process.execPath), ...onPath].flatMap((bin) => [
    bin,
    ...["lib", "libexec", "include"].map((name) => join(bin, "..", name)),
  ])
  return [...new Set([...SYSTEM_FOLDERS, "/etc", "/lib", "/lib32", "/lib64", "/libx32", ...installed])]
}

/** Where toolcrib keeps the tokens of servers that the user has signed in to. */
export function tokenFolders(): readonly string[] {
  const homes = new Set([process.env.HOME ?? "", attempt(() => userInfo().homedir, "")])
  return [...homes].filter(isAbsolute).map((home) => join(home, ".toolcrib", "oauth"))
}

let secrets: readonly string[] | undefined

/** What only some users may read in /etc, such as keys and password hashes. */
export function systemSecrets(): readonly string[] {
  secrets ??= privateIn("/etc")
  return secrets
}

/** Each mount costs time, so none is spent on what is shut anyway. */
function canRead(path: string, stats: Stats): boolean {
  try {
    accessSync(path, stats.isDirectory() ? constants.X_OK : constants.R_OK)
    return !stats.isFile() || stats.size > 0
  } catch {
    return false
  }
}

function privateIn(path: string): readonly string[] {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  if (!stats || !canRead(path, stats)) return []
  const needed = stats.isDirectory() ? 0o005 : 0o004
  if ((stats.mode & needed) !== needed) return [path]
  return stats.isDirectory() ? readdirSync(path).flatMap((name) => privateIn(join(path, name))) : []
}
