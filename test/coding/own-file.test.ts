import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { isFileIn } from "../../src/hosts/coding/own-file.js"
import { temporaryFolder } from "../support/project.js"

test("only a plainly spelt file of the folder is a host's own", () => {
  const folder = temporaryFolder()
  symlinkSync("/etc/passwd", join(folder, "link.txt"))
  const names = [
    "a.txt",
    "link.txt",
    "x/../a.txt",
    "x/.\0./.\0./a.txt",
    "x/a.txt",
    "..",
    "%2e%2e",
    "a.txt ",
    "",
  ]
  expect(names.filter((name) => isFileIn(folder, `${folder}/${name}`))).toEqual(["a.txt"])
  expect(["a.txt", undefined, [`${folder}/a.txt`]].filter((path) => isFileIn(folder, path))).toEqual([])
})
