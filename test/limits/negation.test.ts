import { mkdirSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { runSync } from "effect/Effect"
import fc from "fast-check"
import { claudeCode, definePolicy, mcpServer, paths, registry } from "toolcrib"
import { limiter } from "toolcrib/limits"
import { defineGrants } from "toolcrib/runtime"
import { expect, test } from "vitest"
import { compileData } from "../../dist/hierarchy/compile.js"
import { changesBetween } from "../../dist/review/diff.js"
import { CompiledPolicy } from "../../dist/runtime/all.js"
import { project, temporaryFolder } from "../support/project.js"

const does = { move: { writes: ["from", "to"] }, remove: { writes: "path" }, search: { searches: "path" } }
const tools = registry([claudeCode, mcpServer("fs", Object.keys(does)).with({ does })])
const ALL = ["Read", "Write", "fs.move", "fs.remove", "fs.search"]
const dataOf = (fields, ids = ALL) =>
  runSync(compileData(definePolicy({ registry: tools, agents: { a: { role: tools.role(ids), ...fields } } })))
/** Read back from its compiled form, as a generated module is. */
const grantFor = (data) => defineGrants(JSON.parse(JSON.stringify(data)), limiter).a
const gains = (...two) => changesBetween(...two.map((data) => new CompiledPolicy(data, limiter))).gains
const ENV = [".env*", "!.env.example"]

function folderWith(names, links = {}) {
  const cwd = join(temporaryFolder(), "project")
  for (const name of [...names, ...Object.keys(links)]) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true })
    if (name in links) symlinkSync(links[name], join(cwd, name))
    else writeFileSync(join(cwd, name), "")
  }
  return cwd
}

const allows = (grant, cwd, [tool, path, to]) =>
  grant.decide(tool, to ? { from: path, to } : { [tool.startsWith("fs.") ? "path" : "file_path"]: path }, {
    cwd,
  }).verdict === "allow"

test.each([
  [true, "Read", ".env.example"],
  [true, "Write", "src/new/.env.example"],
  [true, "Read", "../shared/.env.example"],
  [true, "Read", "src/vendor/a"],
  [true, "fs.search", "src/vendor"],
  [true, "fs.search", "test/sample"],
  [true, "Write", "src/a.pem"],
  [true, "fs.move", "src/ok/a", "src/ok/.env.example"],
  [false, "Write", ".env.example"],
  [false, "Read", ".env"],
  [false, "Read", "../shared/.env"],
  [false, "Read", ".ENV.EXAMPLE"],
  [false, "Read", ".env.example.bak"],
  [false, "Read", ".env.d/.env.example"],
  [false, "Read", "odd/.env.example"],
  [false, "Read", "odd/.env.example/a"],
  [false, "Read", "link/.env.example"],
  [false, "Read", "link/.env"],
  [false, "Read", "deep/b/a.PEM"],
  [false, "Read", "../shared/a.pem"],
  [false, "Read", "private/.env.example"],
  [false, "Write", "src/vendor/a"],
  [false, "Write", "src/Vendor/new"],
  [false, "Write", "src/vendor/.env.example"],
  [false, "Write", "src/in/a"],
  [false, "Write", "src/vendor/out/a"],
  [false, "fs.move", "src/.env", "src/.env.example"],
  [false, "fs.move", "src/keys/a.pem", "src/keys/a.txt"],
  [false, "fs.remove", "src"],
  [false, "fs.search", "src/keys"],
  [false, "fs.search", "link"],
])("%s: %s %s %s", (expected, ...call) => {
  const cwd = folderWith(
    [
      ".env",
      ".env.example",
      "odd/.env.example/a",
      "src/.env",
      "src/ok/a",
      "src/keys/a.pem",
      "src/vendor/a",
      "test/sample/.env.example",
    ],
    {
      "link/.env.example": "../.env",
      "link/.env": "../.env.example",
      "src/in": "vendor",
      "src/vendor/out": "../ok",
    },
  )
  const files = {
    read: ["**", "../shared/**", "!*.pem", "!private/"],
    write: ["src/**", "test/**", "!src/vendor/**"],
    except: ENV,
  }
  expect(allows(grantFor(dataOf({ files })), cwd, call)).toBe(expected)
})

test.each([
  [true, "ok", "moved"],
  [false, "ok", ".env.example"],
  [false, "lib", "moved"],
  [false, "keys", "moved"],
  [false, "sample", "moved"],
])("%s: the folder %s may move to %s", (expected, from, to) => {
  const cwd = folderWith(["ok/a", "lib/vendor/a", "keys/a.pem", "sample/.env.example"])
  const files = { read: ["**", "!*.pem"], write: ["**", "!lib/vendor/**"], except: ENV }
  expect(allows(grantFor(dataOf({ files })), cwd, ["fs.move", from, to])).toBe(expected)
})

test("it holds in both lists of paths, and spares nothing that a named link leads to", () => {
  const cwd = folderWith([".env"], { ".env.link": ".env" })
  const file_path = paths(["**", "!./(auth)"], { except: [...ENV, `!${cwd}/.env.link`] })
  const grant = grantFor(dataOf({ limits: { Read: { file_path } } }, ["Read"]))
  const names = ["a", ".env.example", "a/(auth)", ".env", ".env.link", "(auth)/a"]
  expect(names.filter((name) => allows(grant, cwd, ["Read", name]))).toEqual(names.slice(0, 3))
})

test("it lifts no protection of the policy's own files", () => {
  const grant = grantFor(dataOf({ files: { write: ["**", "!.claude/a"], except: ["*.json", "!.mcp.json"] } }))
  for (const file_path of [".mcp.json", ".claude/b"])
    expect(grant.decide("Write", { file_path }, { cwd: temporaryFolder() })).toMatchObject({
      code: "protected",
    })
})

test.each([
  [{ read: ["!a"] }, 'such as "**"'],
  [{ except: ["!.env.example"] }, 'such as ".env*"'],
  [{ except: ["!.env.example", ".env*"] }, 'Write "!.env.example" last'],
  [{ write: ["src/**", "!src/vendor", "src/vendor/ours/**"] }, "may put back"],
  [{ write: ["src/**", "!*.pem", "test/**"] }, "may put back"],
  [{ except: ["secrets/", "!secrets/README.md"] }, "spares nothing below"],
  [{ except: ["keys/*", "!keys/public/"] }, "spares nothing below"],
  ...["!", "!!a", "!~/a", "!(a|b)", "{!a,b}"].map((glob) => [{ read: ["**", glob] }, "expected a glob"]),
  [{ read: ["**", "![!a]"] }, 'no "[!"'],
])("%j is an error", (files, message) => {
  expect(() => dataOf({ files })).toThrow(message)
})

test("an order that means nothing compiles alike", () => {
  const files = { write: ["src/**", "!src/vendor/**", "test/**"], except: [...ENV, "*.pem", "secrets/"] }
  const last = { write: ["test/**", "src/**", "!src/vendor/"], except: ["secrets/", "*.pem", ...ENV] }
  expect(dataOf({ files })).toEqual(dataOf({ files: last }))
})

test("a search beside a read limit may not show what that takes out", () => {
  const beside = (limit, files) => () =>
    dataOf({ files, limits: { Read: { file_path: limit } } }, ["Read", "Grep"])
  expect(beside(paths(["**", "!a"]), { read: ["**", "!a"] })).not.toThrow()
  expect(beside(paths(["**", "!a"]), { read: ["**"] })).toThrow("Grep shows")
  expect(beside(paths(["**"], { except: [".env*"] }), { except: ENV })).toThrow("Grep shows")
  expect(beside(paths(["**", "!.env*"]), { except: ENV })).toThrow("Grep shows")
})

test("show and explain describe it, and the generated module is up to date", async () => {
  const user = project({
    "toolcrib.config.ts": `import { claudeCode, definePolicy, registry } from "toolcrib"
const tools = registry([claudeCode])
const files = { write: ["src/**", "!src/vendor/**"], except: ${JSON.stringify(ENV)} }
export default definePolicy({ registry: tools, agents: { a: { role: tools.role(["Write"]), files } } })`,
  })
  for (const args of [
    ["show", "a"],
    ["explain", "a", "Write"],
  ])
    expect((await user.toolcrib(args)).stdout.replace(/\s+/g, " ")).toContain(
      '"src/**" (but not "src/vendor/**"), except "**/.env*" (sparing "**/.env.example")',
    )
  for (const command of ["generate", "check"]) expect((await user.toolcrib([command])).code).toBe(0)
})

test.each([
  [{ write: ["**", "!a/**"] }, { write: ["**"] }],
  [{ read: ["**", "!a/**"] }, { read: ["**", "!a/b/**"] }, ["Read"]],
  [{ except: [".env*"] }, { except: ENV }],
  [{ except: ENV }, { except: [".env*", "!*.example"] }],
  [{ except: ENV }, {}],
  [{ read: ["**", "!*.pem"] }, {}, ["fs.move"]],
])("from %j to %j is a gain, and the way back is none", (narrow, wide, ids) => {
  const [before, after] = [narrow, wide].map((files) => dataOf({ files }, ids))
  expect(gains(before, after)).not.toEqual([])
  expect(gains(after, before)).toEqual([])
})

test("diff finds a gain whenever a refused call becomes allowed", () => {
  const below = (starts) => starts.flatMap((start) => ["a", "b", "ab", "A"].map((name) => `${start}/${name}`))
  const top = below([".", "../a"])
  const cwd = folderWith(["b/a", "b/ab", "ab/b/a", "../a/b/a"])
  const calls = [...top, ...below(top)].flatMap((path) => [
    ["Read", path],
    ["fs.search", path],
    ["fs.remove", path],
  ])
  const ids = ["Read", "fs.search", "fs.remove"]
  const part = fc.constantFrom("a", "b", "A", "ab", "*", "**", "a*", "?")
  const glob = fc
    .tuple(fc.constantFrom("", "", "./", "/", "../a/"), fc.array(part, { minLength: 1, maxLength: 2 }))
    .map(([start, parts]) => start + parts.join("/"))
  const not = fc.array(
    glob.map((each) => `!${each}`),
    { maxLength: 1 },
  )
  const fields = {
    allowed: fc.constantFrom(["**"], ["**", "../a/**"], ["b/**", "../a/b/**"]),
    out: not,
    excepted: fc.array(fc.oneof(glob, fc.constant("a*")), { maxLength: 2 }),
    spared: not,
  }
  const compiled = ({ allowed, out, excepted, spared }) => {
    const read = [...allowed, ...out]
    try {
      return dataOf(
        { files: { read, write: read, except: [...excepted, ...(excepted.length > 0 ? spared : [])] } },
        ids,
      )
    } catch (error) {
      expect(error.message).toContain("spares nothing below")
      return undefined
    }
  }
  let proved = 0
  const property = fc.property(fc.record(fields), fc.record(fields, { requiredKeys: [] }), (first, edit) => {
    const [before, after] = [first, { ...first, ...edit }].map(compiled)
    if (!before || !after) return
    const [old, now] = [before, after].map(grantFor)
    expect(dataOf({ files: after.agents.a.files }, ids)).toEqual(after)
    if (gains(before, after).length > 0) return
    proved++
    expect(calls.filter((call) => allows(now, cwd, call) && !allows(old, cwd, call))).toEqual([])
  })
  fc.assert(property, { seed: 13, numRuns: 400 })
  expect(proved).toBeGreaterThan(40)
})

test.each([
  [{ except: ["secrets*/", "*.md", "!README.md"] }, "secrets-prod/README.md", "deny"],
  [{ except: ["secrets*/", "*.md", "!README.md"] }, "docs/README.md", "allow"],
  [{ read: ["**", "!{*.pem,top/a}"] }, "fixtures/a.pem", "deny"],
  [{ except: ["{*.pem,top/a}"] }, "fixtures/a.pem", "deny"],
  [{ except: ["/.env", "!**/.env/**"] }, ".env", "deny"],
  [{ except: ["*.pem", "!fixtures/**"] }, "fixtures/a.pem", "allow"],
  [{ except: ["*.pem", "!fixtures/**"] }, "fixtures/b/a.pem", "allow"],
  [{ except: ["s*/**/", "!README.md"] }, "sa/README.md", "deny"],
  [{ except: ["{x,!notes}"] }, "a/!notes", "deny"],
  [{ except: ["./!notes"] }, "!notes", "deny"],
  [{ except: ["/!notes/a"] }, "!notes/a", "deny"],
  [{ read: ["./!notes/**"] }, "!notes/a", "allow"],
  [{ read: ["./!notes/**"] }, "a", "deny"],
])("with %j, reading %s: %s", (files, file_path, verdict) => {
  expect(allows(grantFor(dataOf({ files })), temporaryFolder(), ["Read", file_path])).toBe(
    verdict === "allow",
  )
})

test("a folder cannot be spared, which would spare a file of its name too", () => {
  expect(() => dataOf({ files: { except: ["/.env", "!.env/"] } })).toThrow('write "!.env/**"')
})
