import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs"
import { dirname, join } from "node:path"
import { fileLedger } from "toolcrib/ledgers"
import { expect, test } from "vitest"
import { temporaryFolder } from "../support/project.js"
import { COUNT, callsOf, count, FIXTURE, historyOf, ledgerContract } from "./contract.js"
import { CLEAN_EXIT, start, together } from "./processes.js"

const newPath = () => join(temporaryFolder(), "ledger.json")
const opening = (path) => `
  import { fileLedger } from "toolcrib/ledgers"
  const ledger = fileLedger(${JSON.stringify(path)})`

ledgerContract(() => {
  const path = newPath()
  return {
    name: path,
    open: () => fileLedger(path),
    get: () => (existsSync(path) ? readFileSync(path, "utf8") : undefined),
    put: (text) => writeFileSync(path, text),
  }
})

test("it makes its folders, for its owner only, and leaves nothing else in them", async () => {
  const path = join(temporaryFolder(), "a/b/ledger.json")
  await fileLedger(path).update(count)
  expect([path, dirname(path)].map((each) => statSync(each).mode & 0o777)).toEqual([0o600, 0o700])
  expect(readdirSync(dirname(path))).toEqual(["ledger.json"])
})

test("the same history is not written again", async () => {
  const path = newPath()
  writeFileSync(path, FIXTURE)
  await historyOf(fileLedger(path))
  expect(readFileSync(path, "utf8")).toBe(FIXTURE)
})

test.each([
  ["an empty file", (path) => writeFileSync(path, ""), "it is empty"],
  ["half a file", (path) => writeFileSync(path, FIXTURE.slice(0, 40)), "it is damaged: it is not JSON"],
  ["a huge file", (path) => writeFileSync(path, FIXTURE.padEnd(2 ** 24 + 1)), "it is longer than"],
  ["a folder", (path) => mkdirSync(path), "EISDIR"],
  ["a link", (path) => symlinkSync("other.json", path), "it is a symbolic link"],
  ["a file in place of its lock", (path) => writeFileSync(`${path}.lock`, ""), "ENOTDIR"],
])("%s is refused", async (_, make, cause) => {
  const path = newPath()
  make(path)
  await expect(fileLedger(path).update(count)).rejects.toThrow(`cannot use the ledger "${path}": ${cause}`)
})

test.each([
  [[""], "expected the path of a file"],
  [[undefined], "expected the path of a file"],
  [["a.json", { timeout: Infinity }], "expected milliseconds"],
  [["a.json", { timeOut: 5 }], 'Did you mean "timeout"?'],
])("fileLedger(...%j) is an error at once", (args, message) => {
  expect(() => fileLedger(...args)).toThrow(message)
})

test("three processes lose no count", async () => {
  const path = newPath()
  const code = `${opening(path)}
    tell(); await go()
    for (let call = 0; call < 50; call++) await ledger.update(${COUNT})`
  expect(await together([code, code, code])).toEqual([CLEAN_EXIT, CLEAN_EXIT, CLEAN_EXIT])
  expect(await callsOf(fileLedger(path))).toBe(150)
})

/** A process that has made its claim and compared the content, and waits just before its rename. */
async function aboutToCommit(path) {
  const child = start(`${opening(path)}
    import fs from "node:fs/promises"
    import { syncBuiltinESMExports } from "node:module"
    const { rename } = fs
    let resumed
    fs.rename = async (...args) => { tell(); await (resumed ??= go()); return rename(...args) }
    syncBuiltinESMExports()
    await ledger.update(${COUNT})`)
  await child.told()
  return child
}

test("a writer that is killed loses no count and blocks nobody for long", async () => {
  const path = newPath()
  await fileLedger(path).update(count)
  const child = await aboutToCommit(path)
  child.kill("SIGKILL")
  await child.ended
  await fileLedger(path).update(count)
  expect(await callsOf(fileLedger(path))).toBe(2)
  expect(readdirSync(dirname(path))).toEqual(["ledger.json"])
})

test("a writer that was paused until it lost its turn overwrites nothing, and counts again", async () => {
  const path = newPath()
  const child = await aboutToCommit(path)
  await expect(fileLedger(path, { timeout: 100 }).update(count)).rejects.toThrow("100 ms")
  await fileLedger(path).update(count)
  await fileLedger(path).update(count)
  child.go()
  expect(await child.ended).toEqual(CLEAN_EXIT)
  expect(await callsOf(fileLedger(path))).toBe(3)
})
