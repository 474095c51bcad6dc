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
  writeFileSync,
} from "node:fs"
import { basename, dirname, join } from "node:path"
import { programAt } from "../limits/shell/sandbox-needs.js"
import { quote } from "../runtime/text.js"
import { attempt } from "./attempt.js"
import { makeFolder } from "./placeholders.js"

export function refusedIn(root: string): string {
  return join(root, ".toolcrib", "refused")
}

/** Moves a path to where it takes no effect. It is not deleted, since a person may have made it. Says what was done. */
export function setAside(path: string, root: string): string {
  return inFolderOf(path, (held) => {
    const to = join(newFolderFor(root), `${basename(path)}.refused`)
    if (basename(path).includes("\uFFFD")) respell(held)
    execFileSync(programAt("mv") as string, ["-T", held, to], { stdio: "ignore" })
    return `was moved to ${quote(to)}`
  })
}

/** It must go even if the project cannot take it. */
function newFolderFor(root: string): string {
  const [folder, day] = [refusedIn(root), new Date().toISOString().slice(0, 10)]
  if (!makeFolder(folder)) return mkdtempSync("/var/tmp/toolcrib-refused-")
  attempt(() => writeFileSync(join(folder, ".gitignore"), "*\n", { flag: "wx" }), undefined)
  return mkdtempSync(join(folder, `${day}-`))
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
