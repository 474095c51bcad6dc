import { mkdirSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { domains, oneOf, paths } from "toolcrib"
import { defineGrants } from "toolcrib/runtime"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { grantOf, grantsOf, tools } from "../support/grants.js"
import { judge, TOOL, table } from "../support/limits.js"
import { temporaryFolder } from "../support/project.js"

describe("domains", () => {
  const verdict = judge(domains(["Example.com", "*.docs.test", "bücher.test"]))
  test.each(
    table(
      [
        "https://example.com/a?b",
        "HTTP://EXAMPLE.COM.:8080",
        "https://a.b.docs.test",
        "https://xn--bcher-kva.test",
        ["https://example.com"],
      ],
      [
        "https://sub.example.com",
        "https://docs.test",
        "https://xdocs.test",
        "https://a.docs.test.other.test",
        "https://example.com.other.test",
        "https://example.com@other.test",
        "https://other.test/example.com",
        "https://example.com\\@other.test",
        "https://exam\nple.com",
        "https:example.com",
        "ftp://example.com",
        "file://example.com/x",
        "example.com",
        ["https://example.com", "https://other.test"],
      ],
    ),
  )("%j: %s", (url, expected) => expect(verdict(url)).toBe(expected))
})

describe("oneOf", () => {
  const verdict = judge(oneOf(["acme", 1, false]))
  test.each(
    table(
      ["acme", 1, false, ["acme", 1]],
      ["Acme", "1", 0, null, undefined, [], [["acme"]], ["acme", "x"], {}, Array(1001).fill(1)],
    ),
  )("value %#", (value, expected) => expect(verdict(value)).toBe(expected))
})

function tree() {
  const root = temporaryFolder()
  const cwd = join(root, "work")
  for (const folder of ["docs/deep", "docs/private", "other/inner"])
    mkdirSync(join(cwd, folder), { recursive: true })
  for (const file of ["docs/a.md", "docs/.env", "other/b.md", "README.md"]) writeFileSync(join(cwd, file), "")
  const links = {
    "docs/out": "../other",
    "docs/inner": "../other/inner",
    "docs/dangling": "../made",
    "docs/loop": "loop",
    "docs/env": ".env",
    "docs/key.pem": "a.md",
    in: "docs/deep",
    "../alias": "work",
  }
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(cwd, link))
  return cwd
}

describe("paths", () => {
  const verdict = judge(
    paths(["./docs/**", "*.md", "app/(auth)/**"], { except: [".env", "*.pem", "docs/private"] }),
  )
  test.each(
    table(
      [
        "docs/deep",
        "docs/a.md",
        "docs/.hidden",
        "docs/new/file",
        "other/../docs/a.md",
        "in/x",
        "README.md",
        "$CWD/docs/a.md",
        "../alias/docs/a.md",
        "app/(auth)/x",
        ["docs/a.md"],
      ],
      [
        ".",
        "docs",
        "docs/.env::$DATA",
        "other/b.md",
        "docsx/a",
        "app/auth/x",
        "docs/../other/b.md",
        "docs/out/b.md",
        "docs/out/new/file",
        "docs/inner/../b.md",
        "in/../x",
        "docs/missing/../out/b.md",
        "docs/dangling",
        "docs/missing/../inner/../b.md",
        "docs/key.pem",
        "docs/loop",
        "docs/a.md/x",
        "docs/.env",
        "docs/.ENV",
        "docs/deep/.env",
        "docs/env",
        "docs/private",
        "docs/private/.x/y",
        "docs/private/a\nb",
        "docs/.env ",
        "../x.md",
        "~/x.md",
        "~.md",
        "file:///x.md",
        "docs/a\0",
        "",
        `docs/${"a/".repeat(2048)}`,
        ["docs/a.md", "other/b.md"],
      ],
    ),
  )("path %#", (path, expected) => {
    const cwd = tree()
    for (const from of [cwd, join(cwd, "../alias")]) {
      expect(verdict(typeof path === "string" ? path.replace("$CWD", cwd) : path, from), String(path)).toBe(
        expected,
      )
    }
  })

  test.each([
    [["/data/**"], [".env"], ["/data/a"], ["/data/.env", "/data/x/.env"]],
    [["**", "../out/**"], [".env"], ["../out/a"], ["../out/.env"]],
    [["**", "/data/**"], ["/.env", "/secrets/"], ["a/.env"], [".env", "secrets/a", "/data/.env"]],
    [["[!.]*"], [], ["a.ts"], [".env"]],
    [["**"], ["[b-z]*.pem"], ["a.pem"], ["b.pem"]],
    [
      ["app/[...slug]/**"],
      ["app/[...slug]/[id]"],
      ["app/[...slug]/p.ts"],
      ["app/other/p.ts", "app/[...slug]/[id]/x"],
    ],
  ])("%j except %j", (globs, except, allowed, denied) => {
    const cwd = tree()
    expect(
      [...allowed, ...denied].filter((path) => judge(paths(globs, { except }))(path, cwd) === "allow"),
    ).toEqual(allowed)
  })

  test.each([
    ["docs/private", ["docs/deep", "other"], [".", "docs", "in/.."]],
    ["docs/deep/secret/key", ["other", "new"], ["docs", "docs/deep"]],
    [".env", ["docs/deep", "other", "new"], [".", "docs"]],
    ["*/inner/*.md", ["docs/deep", "README.md", "new.md"], [".", "other", "other/inner"]],
  ])("a folder that holds %s is refused", (glob, allowed, denied) => {
    const [cwd, verdict] = [tree(), judge(paths(["**"], { except: [glob] }))]
    expect([...allowed, ...denied].filter((path) => verdict(path, cwd) === "allow")).toEqual(allowed)
  })

  test.each([
    [["**"], ["new/secret/key"], "docs/deep", "made", "allow"],
    [["**"], ["new/secret/key"], "docs/deep", "new", "deny"],
    [["**"], ["new/**/*.pem"], "README.md", "new/a.md", "allow"],
    [["**"], ["new/**/*.pem"], "docs/deep", "new/a", "deny"],
    [["docs/*", "out/**"], [], "docs/a.md", "out/a.md", "allow"],
    [["docs/*", "out/**"], [], "docs/deep", "out/deep", "deny"],
    [["docs/*", "other/**"], [], "other/inner", "docs/new", "deny"],
  ])("within %j except %j, moving %s to %s: %s", (globs, except, from, to, expected) => {
    const limit = paths(globs, { except })
    const grant = grantOf([TOOL], { limits: { [TOOL]: { from: limit, to: limit } } })
    expect(grant.decide(TOOL, { from, to }, { cwd: tree() }).verdict).toBe(expected)
  })

  test("a link is not reached under another Unicode form of its name", () => {
    const [cwd, verdict] = [tree(), judge(paths(["**"], { except: ["docs/private"] }))]
    symlinkSync("private", join(cwd, "docs/li\u00e9"))
    expect(["docs/lie\u0301/a", "docs/e\u0301"].map((path) => verdict(path, cwd))).toEqual(["deny", "allow"])
  })

  test("a server is sent the absolute paths that were judged", () => {
    const cwd = tree()
    const grant = grantOf([TOOL], { limits: { [TOOL]: { one: paths(["**"]), many: paths(["**"]) } } })
    const [a, b] = [join(cwd, "a"), join(cwd, "b")]
    const sent = (input) => grant.decide(TOOL, input, { cwd }).input
    expect(sent({ one: "a", many: [a, "b"], rest: "c" })).toEqual({ one: a, many: [a, b], rest: "c" })
    expect(sent({ one: a, many: [b] })).toBeUndefined()
  })

  test("Windows' other spellings of a file are refused there", () => {
    const [cwd, verdict] = [tree(), judge(paths(["**"], { except: [".env"] }))]
    const spellings = [".env:x", ".env.", ".env . /", "c:.env", "//?/c/.env"]
    const plain = ["a.md", "./docs/../a.md"]
    const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32")
    onTestFinished(() => platform.mockRestore())
    expect([...spellings, ...plain].filter((path) => verdict(path, cwd) === "allow")).toEqual(plain)
  })

  test("a link put in place of an allowed folder does not move what is allowed", () => {
    expect(judge(paths(["docs/out/**"]))("docs/out/b.md", tree())).toBe("deny")
  })

  test.each([
    [{}, "allow"],
    [{ files: { write: ["other/**"] } }, "allow"],
    [{ files: { write: ["**/*.md"] } }, "allow"],
    [{ files: {} }, "deny"],
    [{ files: { write: ["docs/"] } }, "deny"],
    [{ files: { write: ["docs/**"] }, sandbox: "external" }, "deny"],
    [{ files: { write: [] }, sandbox: { write: ["docs"] } }, "deny"],
  ])("an absolute glob follows a link only where no agent may write: beside %j, %s", (other, expected) => {
    const cwd = tree()
    const limits = { Read: { file_path: paths([`${cwd}/docs/out/**`]) } }
    const grants = grantsOf({
      reader: { role: tools.role(["Read"]), limits },
      other: { role: tools.role(["Write", "Bash"]), ...other },
    })
    expect(grants.reader.decide("Read", { file_path: "other/b.md" }, { cwd }).verdict).toBe(expected)
  })

  test("an exception holds for the folder that its link leads to", () => {
    expect(judge(paths(["**"], { except: ["docs/out/**"] }))("other/b.md", tree())).toBe("deny")
  })
})

describe("files", () => {
  const grant = grantOf(["Read", "Glob", "Grep", "Write", "Edit", "NotebookEdit"], {
    files: { read: ["docs/**", "other/*.md"], write: [], except: [".env"] },
  })
  test.each([
    ["Read", { file_path: "other/b.md" }, "allow"],
    ["Read", { file_path: "README.md" }, "deny"],
    ["Read", {}, "deny"],
    ["Write", { file_path: "docs/a.md" }, "deny"],
    ["Edit", { file_path: "docs/a.md" }, "deny"],
    ["NotebookEdit", { notebook_path: "docs/a.md" }, "deny"],
    ["Grep", { path: "docs" }, "allow"],
    ["Grep", { path: "other/b.md" }, "allow"],
    ["Grep", { path: "other" }, "deny"],
    ["Grep", { path: "docs/.env" }, "deny"],
    ["Grep", {}, "deny"],
    ["Glob", { path: "docs", pattern: "**/*.md" }, "allow"],
    ["Glob", { path: "docs", pattern: "[...slug]/*" }, "allow"],
    ["Glob", { path: "docs", pattern: "{..,a}/*" }, "deny"],
    ["Glob", { pattern: "*" }, "deny"],
    ["Glob", { path: "docs", pattern: "../*" }, "deny"],
    ["Glob", { path: "docs", pattern: "/*" }, "deny"],
  ])("%s %j, as Claude runs it: %s", (tool, input, expected) =>
    expect(grant.decide(tool, input, { cwd: tree(), onOwnHost: true }).verdict).toBe(expected),
  )

  test("a folder whose name is readable is not searchable for that", () => {
    const top = grantOf(["Grep"], { files: { read: ["*"] } })
    expect(
      ["README.md", "docs"].map((path) => top.decide("Grep", { path }, { cwd: tree() }).verdict),
    ).toEqual(["allow", "deny"])
  })

  test("read and write default to the working directory, which defaults to the process's", () => {
    const open = grantOf(["Read", "Write"], { files: {} })
    const verdicts = (tool) => ["x", "../x"].map((file_path) => open.decide(tool, { file_path }).verdict)
    expect([...verdicts("Read"), ...verdicts("Write")]).toEqual(["allow", "deny", "allow", "deny"])
  })
})

test("a limit comes before approval, under any name of the tool, and a refusal says what is allowed", () => {
  const grant = grantOf([TOOL], { confirm: tools.all, limits: { [TOOL]: { owner: oneOf(["acme"]) } } })
  expect(grant.decide("mcp__github__openIssue", { owner: "acme" }).verdict).toBe("confirm")
  for (const input of [{ owner: "x" }, {}, null, "acme", Object.create({ owner: "acme" })]) {
    expect(grant.decide("mcp__github__openIssue", input)).toEqual({
      verdict: "deny",
      code: "limit",
      reason: expect.stringContaining('Allowed: one of "acme"'),
    })
  }
})

test("a generated module that lost its limiter refuses", () => {
  const { a } = defineGrants({
    sources: [{ tools: { Bash: "Bash" } }],
    agents: { a: { tools: ["Bash"], limits: { Bash: { command: { commands: ["ls"] } } } } },
  })
  expect(a.decide("Bash", { command: "ls" }).verdict).toBe("deny")
})
