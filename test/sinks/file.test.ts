import fs, {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs"
import { syncBuiltinESMExports } from "node:module"
import { dirname, join } from "node:path"
import { fileSink, logFiles } from "toolcrib/sinks"
import { expect, onTestFinished, test, vi } from "vitest"
import { CLEAN_EXIT, together } from "../ledgers/processes.js"
import { temporaryFolder } from "../support/project.js"
import { ALLOWED, FIXTURE, OBSERVED, REFUSED } from "./events.js"

const newPath = () => join(temporaryFolder(), "log.jsonl")
const read = (path) => readFileSync(path, "utf8")
const inputsOf = (path) =>
  logFiles(path)
    .flatMap((file) => read(file).split("\n").slice(0, -1))
    .map((line) => JSON.parse(line).input)
const numbered = (n) => ({ ...ALLOWED, input: { n } })
const numbersOf = (path) => inputsOf(path).map(({ n }) => n)
const [FIRST_LINE] = FIXTURE.split("\n")

/** Runs `action` just before the next call of this function of node:fs, as another writer might. */
function justBefore(name, action) {
  const real = fs[name]
  const replace = (next) => {
    fs[name] = next
    syncBuiltinESMExports()
  }
  onTestFinished(() => replace(real))
  replace((...args) => {
    replace(real)
    action()
    return real(...args)
  })
}

test("it writes format 1 before it returns, in a folder that it makes, for its owner only", () => {
  const path = join(temporaryFolder(), "a/b/log.jsonl")
  expect(logFiles(path)).toEqual([])
  for (const event of [ALLOWED, REFUSED, OBSERVED]) fileSink(path)(event)
  expect(read(path)).toBe(FIXTURE)
  expect([path, dirname(path)].map((each) => statSync(each).mode & 0o777)).toEqual([0o600, 0o700])
})

test("a file with wider rights loses them, also if it is rotated at once", () => {
  const path = newPath()
  writeFileSync(path, FIXTURE, { mode: 0o644 })
  fileSink(path, { maxBytes: 10 })(ALLOWED)
  expect(logFiles(path).map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600])
})

test("no link is followed", () => {
  const [path, other] = [newPath(), newPath()]
  writeFileSync(other, "mine")
  symlinkSync(other, path)
  expect(() => fileSink(path)(ALLOWED)).toThrow(`cannot write the log "${path}": it is a symbolic link`)

  fs.rmSync(path)
  mkdirSync(join(dirname(other), "inner"))
  symlinkSync(join(dirname(other), "inner"), `${path}.lock`)
  expect(() => fileSink(path, { maxBytes: 1 })(ALLOWED)).toThrow("log.jsonl.lock is not a folder")

  fs.rmSync(`${path}.lock`)
  symlinkSync(other, `${path}.1`)
  fileSink(path, { maxBytes: 1, keep: 1 })(ALLOWED)
  expect(inputsOf(path)).toHaveLength(2)
  expect(read(other)).toBe("mine")
})

test("a line after a torn one stands alone", () => {
  const path = newPath()
  writeFileSync(path, '{"version":1,"ti')
  fileSink(path)(ALLOWED)
  expect(read(path)).toBe(`{"version":1,"ti\n${FIRST_LINE}\n`)
})

test.each(['{"version":1,"ti', "{}\n"])(
  "a line stands alone once, if %j arrives just ahead of it",
  (other) => {
    const path = newPath()
    justBefore("writeSync", () => appendFileSync(path, other))
    fileSink(path)(ALLOWED)
    expect(read(path).startsWith(other)).toBe(true)
    expect(
      read(path)
        .split("\n")
        .filter((line) => line === FIRST_LINE),
    ).toHaveLength(1)
  },
)

test("no text breaks its line", () => {
  const path = newPath()
  const input = { text: "a\nb\u2028\u009b\u202e\ud800😀" }
  fileSink(path)({ ...ALLOWED, input })
  expect(inputsOf(path)).toEqual([input])
  expect(read(path)).not.toMatch(/[\u2028\u009b\u202e]/)
})

test("it rotates at maxBytes and keeps the newest files, which logFiles lists oldest first", () => {
  const path = newPath()
  for (const name of ["0", "01", "1.gz", "bak"]) writeFileSync(`${path}.${name}`, "other")
  const sink = fileSink(path, { maxBytes: FIRST_LINE.length + 10, keep: 11 })
  for (let n = 0; n < 31; n++) sink(numbered(n))
  expect(logFiles(path)).toEqual([...Array.from({ length: 11 }, (_, at) => `${path}.${11 - at}`), path])
  expect(numbersOf(path)).toEqual(Array.from({ length: 23 }, (_, at) => at + 8))
  expect(readdirSync(dirname(path))).toHaveLength(16)
})

test("a writer that was paused in a rotation holds nobody up, and overwrites nothing", () => {
  const path = newPath()
  const sink = fileSink(path, { maxBytes: 1 })
  onTestFinished(() => void vi.useRealTimers())
  justBefore("renameSync", () => {
    sink(numbered(1))
    expect(logFiles(path)).toEqual([path])
    vi.setSystemTime(Date.now() + 60_000)
    sink(numbered(2))
    fileSink(path)(numbered(3))
  })
  sink(numbered(0))
  expect(logFiles(path)).toHaveLength(2)
  expect(numbersOf(path)).toEqual([0, 1, 2, 3])
})

test("a rotation that was cut short costs no further file", () => {
  const path = newPath()
  fileSink(`${path}.3`)(numbered(0))
  fileSink(`${path}.1`)(numbered(1))
  fileSink(path, { maxBytes: 1, keep: 3 })(numbered(2))
  expect(numbersOf(path)).toEqual([0, 1, 2])
})

test("three processes lose no line and mix none, through many rotations", async () => {
  const path = newPath()
  const writer = (first) => `
    import { fileSink } from "toolcrib/sinks"
    const sink = fileSink(${JSON.stringify(path)}, { maxBytes: 200_000, keep: 1000 })
    tell(); await go()
    for (let n = ${first}; n < ${first + 1000}; n++)
      sink({ ...${JSON.stringify(ALLOWED)}, input: { n, text: "é".repeat(n % 10 ? 100 : 10_000) } })
    process.exit()`
  expect(await together([0, 1000, 2000].map(writer))).toEqual([CLEAN_EXIT, CLEAN_EXIT, CLEAN_EXIT])
  expect(numbersOf(path).sort((a, b) => a - b)).toEqual(Array.from({ length: 3000 }, (_, n) => n))
  const rotated = logFiles(path).slice(0, -1)
  expect(rotated.length).toBeGreaterThan(3)
  expect(rotated.filter((file) => statSync(file).size < 200_000)).toEqual([])
})

test.each([
  [[""], "expected the path of a file"],
  [["log", { keep: 0 }], "expected a whole number from 1 up but found 0"],
  [["log", { maxBytes: "10mb" }], "expected a whole number"],
  [["log", { maxSize: 1 }], 'unknown key "maxSize"'],
])("fileSink(...%j) is an error at once", (args, message) => {
  expect(() => fileSink(...args)).toThrow(message)
})
