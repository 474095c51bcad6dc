import { type FSWatcher, lstatSync, watch } from "node:fs"
import { dirname, join } from "node:path"
import { attempt } from "./attempt.js"

/** A file system may give a new file the number of one that was just removed. */
function identityOf(path: string): string | undefined {
  const stats = attempt(() => lstatSync(path, { bigint: true }), undefined)
  return stats && `${stats.ino} ${stats.birthtimeNs}`
}

/**
 * Linux drops a mount when its file is removed or replaced from outside, as editors and git do to save. `onLost` hears of
 * that, and whether the name is in use again. `watchers` takes each watcher as it is made, for the caller to close.
 */
export function watchMounts(
  paths: readonly string[],
  watchers: FSWatcher[],
  onLost: (path: string, isReplaced: boolean) => void,
): void {
  const identities = new Map(paths.map((path) => [path, identityOf(path)]))
  const check = (path: string): void => {
    const now = identities.has(path) ? identityOf(path) : undefined
    if (now !== identities.get(path)) onLost(path, now !== undefined)
  }
  for (const folder of new Set(paths.map(dirname)))
    watchers.push(
      watch(folder, (_, name) => check(join(folder, name ?? ""))).on("error", () => onLost(folder, true)),
    )
}
