import { execFileSync } from "node:child_process"
import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readlinkSync,
  renameSync,
  symlinkSync,
} from "node:fs"
import { basename, dirname, join } from "node:path"
import { programAt } from "../limits/shell/sandbox-needs.js"
import { quote } from "../runtime/text.js"

/** Moves a path to a new folder in `keptIn`. It is not deleted, since a person may have made it. Says what was done. */
export function setAside(path: string, keptIn: string): string {
  return inFolderOf(path, (held) => {
    const to = join(mkdtempSync(join(keptIn, "toolcrib-refused-")), basename(path))
    if (basename(path).includes("\uFFFD")) respell(held)
    execFileSync(programAt("mv") as string, ["-T", held, to], { stdio: "ignore" })
    return `was moved to ${quote(to)}`
  })
}

export function putBack(link: string, text: string): string {
  return inFolderOf(link, (held) => {
    symlinkSync(text, held)
    return "was put back"
  })
}

/** Gives a name that is not UTF-8 the spelling by which Node knows it, so that it can be passed to a program. */
function respell(path: string): void {
  const name = readdirSync(dirname(path), "buffer").find((each) => each.toString() === basename(path))
  renameSync(Buffer.concat([Buffer.from(`${dirname(path)}/`), name ?? Buffer.from(basename(path))]), path)
}

/** Holds the folder open while it acts, since another command could put a link to any other in its place. */
function inFolderOf(path: string, act: (held: string) => string): string {
  const refused = `${quote(path)} may not be written from the sandbox`
  let folder: number | undefined
  try {
    folder = openSync(dirname(path), constants.O_DIRECTORY)
    const held = `/proc/${process.pid}/fd/${folder}`
    if (readlinkSync(held) !== dirname(path)) throw new Error("its folder has moved")
    const { mode } = fstatSync(folder)
    if (!(mode & 0o200)) fchmodSync(folder, mode | 0o200)
    return `${refused}, and ${act(join(held, basename(path)))}.`
  } catch (error) {
    return `${refused}, and a person must look at it: ${(error as Error).message}`
  } finally {
    if (folder !== undefined) closeSync(folder)
  }
}
