import { readdirSync, rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { project } from "../support/project.js"
import { AGENT, agentFile, lintOf, mcpJson, SETTINGS, synced } from "./support.js"

const denying = (...deny) => JSON.stringify({ permissions: { deny } })

test("it works from a subfolder, with no config and without toolcrib installed", async () => {
  const user = project({
    [AGENT]: agentFile("tools: read"),
    ".claude/settings.local.json": denying("Edit"),
    "src/x": "",
  })
  rmSync(join(user.root, "node_modules"), { recursive: true })
  expect(await user.toolcrib(["lint"], { cwd: "src" })).toEqual({
    code: 1,
    stderr: "",
    stdout: `../.claude/agents/a.md:4:8  error: wrong case in "read", which Claude drops
  Did you mean "Read"?
../.claude/settings.local.json:1:25  warning: "Edit" is denied, but Write still changes files
  Deny "Write" too.

1 error and 1 warning in 2 files. --fix mends 1.
`,
  })
})

test("it starts, runs and writes nothing", async () => {
  const touch = { command: "touch", args: ["ran"] }
  const code = 'import { writeFileSync } from "node:fs"\nwriteFileSync("ran", "")'
  const user = project({
    ".mcp.json": JSON.stringify({ mcpServers: { s: touch } }),
    "toolcrib.config.ts": code,
    "generated/servers/s.ts": code,
    [SETTINGS]: JSON.stringify({
      hooks: { SessionStart: [{ hooks: [{ type: "command", command: "touch ran" }] }] },
    }),
    [AGENT]: agentFile("tools: mcp__s__a"),
  })
  const before = readdirSync(user.root)
  expect(await user.toolcrib(["lint"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("not a synced server"),
  })
  expect(readdirSync(user.root)).toEqual(before)
})

test("a warning fails only with --strict", async () => {
  const files = { [SETTINGS]: denying("Edit") }
  expect([(await lintOf(files)).code, (await lintOf(files, ["--strict"])).code]).toEqual([0, 1])
})

test("it does not look above the repository", async () => {
  const user = project({ [AGENT]: agentFile("tools: read"), "repo/.git/HEAD": "" })
  expect(await user.toolcrib(["lint"], { cwd: "repo" })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Nothing to check"),
  })
})

test.each([
  [["app"], 2],
  [["app/.claude"], 2],
  [["app/.claude/agents"], 1],
  [["app/.claude/agents/team"], 1],
  [["app/.claude/settings.json", "app"], 2],
])("the paths %j are checked against their own project's servers", async (paths, errors) => {
  const { findings } = await lintOf(
    {
      "app/.mcp.json": mcpJson("github"),
      "app/.claude/agents/team/a.md": agentFile("tools: mcp__githb"),
      "app/.claude/settings.json": denying("mcp__githb"),
      "app/README.md": "---\ndescription: no agent\n---\n",
    },
    paths,
  )
  expect(findings.map(({ hint }) => hint)).toEqual(Array(errors).fill('Did you mean "github"?'))
})

test("a list of servers is not taken for settings, and its fault is told once", async () => {
  const sound = { ".mcp.json": mcpJson("github"), "ci-mcp.json": mcpJson("a") }
  expect(await lintOf(sound, Object.keys(sound))).toMatchObject({ code: 0, findings: [] })
  expect(await lintOf({ ".mcp.json": "{", [SETTINGS]: "{}" }, [".mcp.json", SETTINGS])).toMatchObject({
    code: 1,
    findings: [{ file: ".mcp.json", message: expect.stringContaining("not JSON") }],
  })
})

test("settings named alone are checked against their project's agents", async () => {
  const files = {
    [AGENT]: agentFile("", "reviewer"),
    ".claude/agents/large.md": "x".repeat(2 ** 20 + 1),
    [SETTINGS]: '{"agent":"reviwer"}',
  }
  expect((await lintOf(files, [SETTINGS])).findings).toMatchObject([{ hint: 'Did you mean "reviewer"?' }])
})

test("--out names the folder with the synced servers", async () => {
  const [module] = Object.values(synced("s", ["a"]))
  const files = { "src/made/servers/s.ts": module, [SETTINGS]: denying("mcp__s__b") }
  expect([(await lintOf(files)).code, (await lintOf(files, ["--out", "src/made"])).code]).toEqual([0, 1])
})

test("links are followed, and a loop of them ends", async () => {
  const user = project({ "shared/b.md": agentFile("tools: LS", "b"), [AGENT]: agentFile("tools:") })
  for (const [name, target] of Object.entries({
    x: ".",
    y: ".",
    shared: "../../shared",
    "gone.md": "nowhere",
    "same.md": "a.md",
  }))
    symlinkSync(target, join(user.root, ".claude/agents", name))
  expect((await user.toolcrib(["lint"])).stdout).toMatch(
    /^.claude\/agents\/shared\/b.md:4:8 .*1 error and 0 warnings in 3 files/s,
  )
})

test("--format github annotates from the top of the repository, and a file's text starts no command", async () => {
  const settings = ".claude/settings.a,b:%\n::error::c.json"
  const user = project({
    [`app/${settings}`]: denying("Edit", "Grep(50%\n::add-mask::x)", "mcp__##[x]"),
    "app/.claude/agents/##[error]README.md": "Notes.",
  })
  const { code, stdout } = await user.toolcrib(["lint", "--format", "github", settings, ".claude/agents"], {
    cwd: "app",
    env: { GITHUB_WORKSPACE: user.root },
  })
  const place = "file=app/.claude/settings.a%2Cb%3A%25%0A%3A%3Aerror%3A%3Ac.json,line=1"
  expect(code).toBe(1)
  expect(stdout.split("\n")).toEqual([
    `::warning ${place},col=25,title=toolcrib lint::"Edit" is denied, but Write still changes files%0ADeny "Write" too.`,
    expect.stringContaining(
      `::error ${place},col=32,title=toolcrib lint::"Grep(50%25\\n::add-mask::x)" has no`,
    ),
    expect.stringMatching(/^::error /),
    "2 errors and 1 warning in 1 file.",
    "",
  ])
})

test("a file's text cannot steer the terminal", async () => {
  const { stdout } = await project({ [SETTINGS]: denying("Write(\u001b[2J)", "mcp__\u001b[2J") }).toolcrib([
    "lint",
  ])
  expect(stdout).toContain("2 errors")
  expect(stdout).not.toContain("\u001b")
})

test.each([
  ["a missing path", {}, ["nowhere"], 2, "nowhere"],
  [
    "a folder with nothing to check",
    { "x/y": "" },
    ["x"],
    2,
    "found no settings, agent, skill or command in x",
  ],
  ["another kind of file", { "x.txt": "" }, ["x.txt"], 2, "neither settings"],
  [
    "a large agent file",
    { [AGENT]: agentFile("") + "x".repeat(2 ** 20) },
    [],
    2,
    "larger than 1048576 bytes",
  ],
  ["large settings", { [SETTINGS]: " ".repeat(2 ** 20 + 1) }, [], 2, "larger than 1048576 bytes"],
  [
    "large front matter",
    { [AGENT]: agentFile(`x: ${"x".repeat(2 ** 18)}`) },
    [],
    1,
    "larger than 262144 bytes",
  ],
  [
    "deep front matter",
    { [AGENT]: agentFile(`x: ${"[".repeat(200_000)}`) },
    [],
    1,
    "nested more than 64 deep",
  ],
  [
    "many aliases",
    { [AGENT]: agentFile(`x: &x 1\ny: [${"*x,".repeat(101)}]`) },
    [],
    1,
    "more than 100 aliases",
  ],
  ["deep settings", { [SETTINGS]: "[".repeat(1_000_000) }, [], 1, "nested more than 64 deep"],
  [
    "deep settings with wrong closers",
    { [SETTINGS]: "[},".repeat(300_000) },
    [],
    1,
    "nested more than 64 deep",
  ],
])("%s is refused in plain words, within 100 MB", async (_, files, paths, code, told) => {
  const result = await project(files).toolcrib(["lint", ...paths], {
    env: { NODE_OPTIONS: "--max-old-space-size=100" },
  })
  expect(result.code).toBe(code)
  expect(result.stdout + result.stderr).toContain(told)
  expect(result.stderr).not.toMatch(/^\s+at /m)
})
