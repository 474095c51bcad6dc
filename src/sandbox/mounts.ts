import { dirname } from "node:path"
import { below } from "../limits/fs/real-path.js"
import { quote } from "../runtime/text.js"
import { ancestorsOf, covering } from "./places.js"
import type { Place } from "./survey.js"

/** bubblewrap takes 9,000 arguments, and its time grows with the square of the mounts. */
const MOST_MOUNTS = 1500
const OUTER = ["--dir", "/dev", "--dir", "/proc", "--remount-ro", "/", "--unshare-ipc"]
/**
 * As root, sandbox-runtime 0.0.78 leaves a command its capabilities and a writable /proc/sys. Without a user namespace
 * of its own, it could also read through /proc what the processes that started it can.
 */
const INNER = ["--remount-ro", "/proc", "--unshare-user", "--cap-drop", "ALL"]

export interface Mounts {
  /** Builds the sandbox's files from the machine's. */
  readonly outer: readonly string[]
  /**
   * Takes away from writable folders. A running command can put a link in place of a path there, so these are mounted
   * from within the first, where a link leads to nothing more.
   */
  readonly inner: readonly string[]
  /** The folders of the machine that can be written. */
  readonly writable: readonly string[]
  /** What is covered in a folder that can be read. */
  readonly masked: readonly string[]
  /** Those, and what is read-only in a folder that can be written. */
  readonly guarded: readonly string[]
}

interface Mount extends Place {
  readonly path: string
  /** The outermost writable folder of the machine that it is in. */
  readonly within: string | undefined
}

/** The arguments for bubblewrap that give each place its level. All else is absent, but for an empty `root` to start in. */
export function mountsFor(places: ReadonlyMap<string, Place>, root: string): Mounts {
  const mounts = new Map<string, Mount>()
  const masked: string[] = []
  const guarded: string[] = []
  for (const [path, place] of [...places].sort(([a], [b]) => a.length - b.length)) {
    let cover = covering(mounts, path)
    if (cover?.kind === "link") continue
    if (cover?.source) {
      // The way to a path below the temporary folder is no part of that folder.
      const first = [path, ...ancestorsOf(path)].find((each) => dirname(each) === cover?.path) as string
      cover = { kind: "folder", level: "none", path: first, within: undefined }
      if (first !== path) mounts.set(first, cover)
    }
    const around = cover?.level ?? "none"
    if (
      place.kind === "link"
        ? around !== "none" || place.level === "none"
        : place.level === around && !place.source && !place.isApart
    )
      continue
    if (place.level === "none") masked.push(path)
    if (place.level === "none" || (place.level === "read" && around === "write")) guarded.push(path)
    mounts.set(path, {
      ...place,
      path,
      within: cover?.within ?? (around === "write" ? cover?.path : undefined),
    })
  }

  const all = [...mounts.values()]
  const [outer, inner] = [all.filter(({ within }) => !within), all.filter(({ within }) => within)]
  // A link cannot be mounted on, but the way to it can be held.
  const held = [...places].flatMap(([path, { kind, level }]) =>
    kind === "link" && level !== "write" ? path : [],
  )
  const pins = new Set(
    [...inner.map(({ path }) => path), ...held]
      .flatMap(ancestorsOf)
      .filter((folder) => !mounts.has(folder) && covering(mounts, folder)?.level === "write"),
  )
  if (all.length + pins.size > MOST_MOUNTS)
    throw new Error(
      `its files take over ${MOST_MOUNTS} mounts, such as ${quote(all.at(-1)?.path)}. The policy must name their folders instead.`,
    )
  return {
    outer: [
      ...outer.flatMap((mount) => [...pinning(mount, pins), ...mounting(mount)]),
      "--dir",
      root,
      ...sealing(outer),
      ...OUTER,
    ],
    inner: ["--dev-bind", "/", "/", ...inner.flatMap(mounting), ...sealing(inner), ...INNER],
    writable: all.flatMap(({ path, kind, level, source }) =>
      kind === "folder" && level === "write" && !source ? path : [],
    ),
    masked,
    guarded,
  }
}

function mounting({ path, kind, level, source = path }: Mount): string[] {
  if (kind === "link") return ["--symlink", source, path]
  if (level !== "none") return [level === "write" ? "--bind" : "--ro-bind", source, path]
  // A mount takes no devices, so opening this fails, where an empty file would pass for the real one.
  return kind === "folder" ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path]
}

/** Otherwise a write to a hidden folder would seem to succeed. */
function sealing(mounts: readonly Mount[]): string[] {
  return mounts.flatMap(({ path, kind, level }) =>
    kind === "folder" && level === "none" ? ["--remount-ro", path] : [],
  )
}

/**
 * Keeps folders from being renamed, which would give what is covered in them a name that nothing covers. A mount does
 * that even from under another, and there it does not stop files from being moved in and out.
 */
function pinning({ path, level, source }: Mount, pins: ReadonlySet<string>): string[] {
  const own = level === "write" && !source ? [...pins].filter((folder) => below(path, folder)) : []
  const deepestFirst = own.sort((a, b) => b.length - a.length).flatMap((folder) => ["--tmpfs", folder])
  return own.length > 0 ? ["--ro-bind", path, path, ...deepestFirst] : []
}
