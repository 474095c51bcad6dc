import { existsSync, readFileSync, statSync } from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"
import { below } from "../limits/fs/real-path.js"
import { attempt } from "./attempt.js"
import { git } from "./repository.js"

function setting(root: string, ...args: readonly string[]): string | undefined {
  return attempt(() => git(["-C", root, "config", "--includes", ...args]).trimEnd(), undefined)
}

const inConfigHome = (name: string): string =>
  join(process.env.XDG_CONFIG_HOME ?? join(homedir(), ".config"), "git", name)

/** It changes with the files that `userSettings` mostly come from. */
export function settingsStamp(): string {
  const files = [join(homedir(), ".gitconfig"), inConfigHome("config"), inConfigHome("ignore")]
  return files.map((file) => attempt(() => statSync(file).ctimeMs, 0)).join()
}

/** The sandbox has a home of its own, so git is given the two things of the user's that a commit needs. */
export function userSettings(root: string): { readonly config: string; readonly ignored: string } {
  const identity = ["name", "email"].flatMap((key) => {
    const value = setting(root, `user.${key}`)
    return value ? `${key} = ${JSON.stringify(value)}\n` : []
  })
  const file = setting(root, "--path", "--global", "core.excludesFile") ?? inConfigHome("ignore")
  // git gc would write to info and to other worktrees' folders, and would take those that it cannot see for gone.
  const never = ["worktreePruneExpire", "reflogExpire", "reflogExpireUnreachable"].map(
    (key) => `${key} = never\n`,
  )
  const tidying = `[repack]\nupdateServerInfo = false\n[gc]\n${never.join("")}`
  return {
    config: `[include]\npath = /etc/gitconfig\n${tidying}[user]\n${identity.join("")}`,
    ignored: existsSync(file) ? readFileSync(file, "utf8") : "",
  }
}

/** Lines of a .gitignore for these paths. `git add -A` fails on a covered file that it does not ignore. */
export function ignoring(root: string, paths: readonly string[]): string {
  return paths
    .flatMap((path) => below(root, path) || [])
    .map((path) => `\n/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`)
    .join("")
}
