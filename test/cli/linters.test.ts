import { Effect } from "effect"
import { expect, test } from "vitest"
import { lint } from "../../dist/review/lint.js"

/** Finds these files, and warns of each that it is given. */
const linter = (name, files) => ({
  filesAt: (path) => Effect.succeed(files.filter((file) => file.startsWith(path ?? ""))),
  check: (own) =>
    Effect.succeed({
      findings: own.map((file) => ({ file, severity: "warning", message: name })),
      unknownServers: [name],
    }),
})
const linters = [linter("one", ["c", "b"]), linter("two", ["b", "a"])]
const run = (paths) =>
  Effect.runPromise(lint(linters, paths, { folder: "." }, (path) => `nothing in ${path}`))

test("each file goes to the first host that finds it, and the findings of all are merged in order", async () => {
  const { findings, unknownServers } = await run([])
  expect(findings.map(({ file, message }) => `${file} ${message}`)).toEqual(["a two", "b one", "c one"])
  expect(unknownServers).toEqual(["one", "two"])
})

test("a path is refused only if no host finds a file there", async () => {
  expect((await run(["a"])).files).toEqual(["a"])
  await expect(run(["a", "x"])).rejects.toThrow("nothing in x")
})
