import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { describe, expect, test } from "vitest"
import { project, temporaryFolder } from "../support/project.js"
import { commitAll, config, git, ODD, TEAM } from "./policies.js"

const BEFORE = config({
  agents: `a: { role: r("Read", "Write") }, b: { role: r("Bash"), confirm: r("Bash") }`,
})
const AFTER = config({
  agents: `a: { role: r("Read", "Glob", "Grep"), reaches: ["b"] }, b: { role: r("Bash") }`,
})

/** A repository whose last commit has `text` and its generated module, the latter through `edit`. */
async function committed(text, { edit = (same) => same, folder = "." } = {}) {
  const user = project({ [`${folder}/toolcrib.config.ts`]: text })
  expect(await user.toolcrib(["generate"], { cwd: folder })).toMatchObject({ code: 0 })
  const file = `${folder}/generated/agents.ts`
  user.write({ [file]: edit(user.read(file)) })
  commitAll(user)
  return user
}

test("gains fail, in each format, and the work tree is left alone", async () => {
  const user = await committed(BEFORE)
  user.write({ "toolcrib.config.ts": AFTER })
  const commit = git(user, "rev-parse", "HEAD").trim()
  const [status, reflog] = [git(user, "status", "--porcelain"), git(user, "reflog")]

  expect(await user.toolcrib(["diff"])).toEqual({
    code: 1,
    stderr: "",
    stdout: `a
  + Bash  (through "b", new: held)
  + Glob, Grep  (new: held)
  - Write  (gone: held)

b
  + Bash  (no longer needs approval)

4 gains and 1 loss since "HEAD" (${commit.slice(0, 7)}).
`,
  })
  const markdown = await user.toolcrib(["diff", "main", "--format", "markdown"])
  expect(markdown.code).toBe(1)
  expect(markdown.stdout).toMatch(/### Gains.*\| `a` \| `Glob`, `Grep` \| new: held \|.*### Losses.*`Write`/s)
  const json = JSON.parse((await user.toolcrib(["diff", "--format", "json"])).stdout)
  expect(json).toMatchObject({ ref: "HEAD", commit, found: true, losses: [{ agent: "a", tool: "Write" }] })
  expect(json.gains[0]).toEqual({ agent: "a", tool: "Bash", through: ["b"], what: "new: held" })
  expect([git(user, "status", "--porcelain"), git(user, "reflog")]).toEqual([status, reflog])
})

test("dropping agentFile fails, since the file may then be widened by hand", async () => {
  const file = ".claude/agents/rev.md"
  const user = project({
    "toolcrib.config.ts": config({ agents: `rev: { role: r("Read"), agentFile: "${file}" }` }),
    [file]: "---\nname: rev\ndescription: Reviews\ntools: Read\n---\nReview.\n",
  })
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0 })
  commitAll(user)
  expect(await user.toolcrib(["diff"])).toMatchObject({ code: 0 })
  user.write({ "toolcrib.config.ts": config({ agents: `rev: { role: r("Read") }` }) })
  const stdout = expect.stringContaining(`rev\n  + agentFile "${file}" is no longer held to this grant`)
  expect(await user.toolcrib(["diff"])).toEqual({ code: 1, stdout, stderr: "" })
})

test("losses alone pass, against an earlier commit too", async () => {
  const user = await committed(BEFORE)
  user.write({ "toolcrib.config.ts": config({ agents: "", more: `levels: [{ requiredApps: ["A"] }]` }) })
  commitAll(user)
  const { code, stdout } = await user.toolcrib(["diff", "HEAD~1"])
  expect(code).toBe(0)
  expect(stdout).toMatch(
    /^Every agent\n {2}- a session now needs a connection to "A"\n.*0 gains and 4 losses/s,
  )
})

test.each([
  ["as generated", TEAM, {}],
  ["with odd names", ODD, {}],
  ["in a folder of the repository", TEAM, { folder: "apps/my [app]" }],
  ["with a byte-order mark and CRLF", TEAM, { edit: (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}` }],
  ["after a formatter", TEAM, { edit: (text) => text.replaceAll('"', "'").replaceAll(";", "") }],
  [
    "with a shared mayEnable",
    config({ agents: "a: { role: r(), mayEnable: tools.all }, b: { role: r(), mayEnable: tools.all }" }),
    {},
  ],
])("a module %s shows no change", async (_, text, options) => {
  const user = await committed(text, options)
  const { code, stdout } = await user.toolcrib(["diff"], { cwd: `${options.folder ?? "."}/generated` })
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^No change since "HEAD" \(\w{7}\)\.\n$/)])
})

describe("with links on the way to the module", () => {
  const modules = {}
  async function moduleOf(text) {
    modules[text] ??= (await committed(text)).read("generated/agents.ts")
    return modules[text]
  }
  function link(user, links) {
    for (const [name, target] of Object.entries(links)) {
      const path = join(user.root, name)
      rmSync(path, { recursive: true, force: true })
      mkdirSync(dirname(path), { recursive: true })
      symlinkSync(target.replace("$ROOT", user.root), path)
    }
  }
  /** The config is BEFORE. `real` has its module, and `wide` that of AFTER. */
  async function linked(links, files = {}) {
    const user = project({
      "toolcrib.config.ts": BEFORE,
      "real/agents.ts": await moduleOf(BEFORE),
      "wide/agents.ts": await moduleOf(AFTER),
      ...files,
    })
    link(user, links)
    commitAll(user)
    return user
  }
  const unchanged = { code: 0, stdout: expect.stringMatching(/^No change/) }

  test.each([
    ["the folder", { generated: "real" }],
    ["the file", { "generated/agents.ts": "../real/agents.ts" }],
    ["an absolute link", { generated: "$ROOT/real" }],
    ["a chain, with .. after a link", { generated: "a/b/../real", "a/b": "../wide" }],
  ])("%s shows no change", async (_, links) => {
    expect(await (await linked(links)).toolcrib(["diff"])).toMatchObject(unchanged)
  })

  test("the config's folder, also from outside the repository, shows no change", async () => {
    const files = { "apps/one/toolcrib.config.ts": config({ agents: "", more: 'out: "../gen"' }) }
    const user = await linked({ app: "apps/one" }, files)
    const outside = join(temporaryFolder(), "repository")
    symlinkSync(user.root, outside)
    await user.toolcrib(["generate", "-c", "app/toolcrib.config.ts"])
    commitAll(user)
    for (const root of [".", outside]) {
      const { stdout } = await user.toolcrib([
        "diff",
        "-c",
        `${root}/app/toolcrib.config.ts`,
        "--format",
        "json",
      ])
      expect(JSON.parse(stdout)).toMatchObject({ found: true, gains: [], losses: [] })
    }
  })

  test.each([
    ["led elsewhere", { generated: "real" }, async () => ({})],
    ["was a folder", {}, async () => ({ "generated/agents.ts": await moduleOf(BEFORE) })],
  ])("a link that %s at the commit hides no gain", async (_, links, files) => {
    const user = await linked(links, await files())
    link(user, { generated: "wide" })
    user.write({ "toolcrib.config.ts": AFTER })
    expect(await user.toolcrib(["diff"])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("4 gains"),
    })
  })

  test("a link that git does not track is followed, and one added since the commit is not", async () => {
    const user = await linked({})
    link(user, { generated: "real" })
    expect(await user.toolcrib(["diff"])).toMatchObject(unchanged)
    commitAll(user)
    expect(await user.toolcrib(["diff", "HEAD~1"])).toMatchObject({ code: 1 })
  })

  test.each([
    ["..", "outside the repository"],
    ["generated", "a loop of links"],
  ])("a link to %s cannot be compared", async (generated, message) => {
    const stderr = expect.stringContaining(message)
    expect(await (await linked({ generated })).toolcrib(["diff"])).toEqual({ code: 2, stdout: "", stderr })
  })
})

test("in a git hook, a config in a folder is still compared with its own module", async () => {
  const user = await committed(BEFORE, { folder: "app" })
  const env = { GIT_DIR: join(user.root, ".git") }
  expect(await user.toolcrib(["diff"], { cwd: "app", env })).toMatchObject({ code: 0, stderr: "" })
})

test("a commit with no generated module granted nothing, and odd names stay text", async () => {
  const user = project()
  commitAll(user)
  user.write({ "toolcrib.config.ts": ODD })
  const text = await user.toolcrib(["diff"])
  expect(text.code).toBe(1)
  expect(text.stdout.replace(/\s+/g, " ")).toContain('has no "generated/agents.ts", so everything counts')
  expect(text.stdout).not.toMatch(/[^\P{Cc}\n]|\p{Cf}/u)
  const { stdout } = await user.toolcrib(["diff", "--format", "markdown"])
  expect(stdout.replace(/`` .*? ``|`[^`]*`/g, "")).not.toMatch(/[<@[]/)
})

test.each([
  ["code", (text) => `import { writeFileSync } from "node:fs"\nwriteFileSync("ran", "")\n${text}`],
  ["its function from elsewhere", (text) => `import { defineGrants } from "./other.js"\n${text}`],
  ["a further argument", (text) => text.replace("]);", "], other);")],
  ["a merge conflict", (text) => `<<<<<<< ours\n${text}`],
  ["a wrong shape", (text) => text.replace(/confirm: \[[^\]]*\]/, "confirm: 1")],
  ["a field of a later version", (text) => text.replace("confirm:", "quota:")],
  [
    "a mayEnable that leads nowhere",
    (text) => text.replace("confirm:", 'mayEnable: { sameAs: "b" }, confirm:'),
  ],
])("an old module with %s is refused, not run", async (_, edit) => {
  const user = await committed(BEFORE, { edit })
  const stderr = expect.stringContaining('generated/agents.ts at "HEAD" was changed by hand')
  expect(await user.toolcrib(["diff"])).toEqual({ code: 2, stdout: "", stderr })
  expect(existsSync(join(user.root, "ran"))).toBe(false)
})

test("without the commit, a repository or git, it cannot run", async () => {
  const user = await committed(BEFORE)
  const refused = (message) => ({ code: 2, stdout: "", stderr: expect.stringContaining(message) })
  for (const ref of ["--all", "^HEAD", "HEAD..HEAD", "HEAD:package.json", ""]) {
    expect(await user.toolcrib(["diff", "--", ref]), ref).toEqual(refused("git has no commit"))
  }
  expect(await user.toolcrib(["diff", "nope"])).toEqual(refused('git has no commit "nope"'))
  expect(await user.toolcrib(["diff"], { env: { PATH: user.root } })).toEqual(refused("diff needs git"))
  const loose = project({ "toolcrib.config.ts": BEFORE })
  expect(await loose.toolcrib(["diff"])).toEqual(refused("not a git repository"))
})
