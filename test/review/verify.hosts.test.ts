import { existsSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { expect, test } from "vitest"
import { heldProject } from "../support/claude-command.js"
import { project, REPOSITORY } from "../support/project.js"
import { config, TEAM } from "./policies.js"

const SDK = "node_modules/@anthropic-ai/claude-agent-sdk"

function withSdk(text, files = {}) {
  const user = project({ "toolcrib.config.ts": text, ...files })
  symlinkSync(join(REPOSITORY, "node_modules/@anthropic-ai"), join(user.root, "node_modules/@anthropic-ai"))
  return user
}

/** A project whose own copy of the SDK is the real one, with `code` on top. */
function withOwnSdk(text, code) {
  const real = JSON.stringify(pathToFileURL(join(REPOSITORY, SDK, "sdk.mjs")).href)
  return project({
    "toolcrib.config.ts": text,
    [`${SDK}/package.json`]: '{ "version": "9.9.9", "exports": "./sdk.mjs" }',
    [`${SDK}/sdk.mjs`]: `import * as real from ${real}\nexport * from ${real}\n${code}`,
  })
}

test("each agent and subagent is shown its grant, and the project's servers are not started", async () => {
  const user = withSdk(TEAM)
  const server = { command: "touch", args: [join(user.root, "started")] }
  user.write({ ".mcp.json": JSON.stringify({ mcpServers: { notes: server, other: server } }) })
  const { code, stdout, stderr } = await user.toolcrib(["verify", "--format", "json"])
  const { agents, withoutGrant, unregisteredBuiltIns } = JSON.parse(stdout)

  expect(code).toBe(0)
  expect(agents.map(({ agent, shown }) => `${agent} ${shown}`).join()).toBe(
    "implementer 4,lead 2,librarian 1,reviewer 2,triage 2",
  )
  expect(agents[1]).toMatchObject({ subagents: [{ shown: 4 }, { shown: 2 }], notStarted: [] })
  for (const { schemaBytes } of agents) {
    expect(schemaBytes).toBeGreaterThan(0)
    expect(schemaBytes).toBeLessThan(withoutGrant.schemaBytes)
  }
  expect(unregisteredBuiltIns).toEqual([])
  expect(stderr).toMatch(/^Running 5 agents.*\n(\[\d\/5\] \w+\n){5}$/)
  expect(existsSync(join(user.root, "started"))).toBe(false)
})

test("tools that need an approver are offered, and an empty role is shown nothing", async () => {
  const agents = `
    asker: { role: r("AskUserQuestion", "WebFetch") },
    boss: { role: r(), subagents: ["mute"], confirm: r("Agent") },
    mute: { role: r() }`
  const { code, stdout, stderr } = await withSdk(config({ agents })).toolcrib(["verify"])
  expect(code).toBe(0)
  expect(stdout).toMatch(/^asker +2 +[\d,]+ {2}ok\nboss +1 +[\d,]+ {2}ok\nmute +0 +0 {2}ok$/m)
  expect(stderr).not.toContain("Warning")
})

test("a tool that the host lacks fails; built-ins that the registry lacks are only named", async () => {
  const agents = `a: { role: r("Read", "weather") }, b: { role: r("Read") }`
  const user = withSdk(config({ sources: `toolset(["Read", "weather"])`, agents }))
  const { code, stdout } = await user.toolcrib(["verify"])
  expect(code).toBe(1)
  expect(stdout).toMatch(/^a .*differs\n {2}granted but not offered by the host: weather\nb .*ok$/m)
  expect(stdout).toMatch(/the registry lacks.*Bash.*1 of 2 agents as granted/s)
  expect(await user.toolcrib(["verify", "b"])).toMatchObject({ code: 0 })
})

test("a grant that Claude cannot enforce fails, and a subagent that did not start is named", async () => {
  const agents = `
    a: { role: r("Workflow"), subagents: ["c"] },
    b: { role: r(), subagents: ["c"], limits: { Agent: { model: oneOf(["haiku"]) } } },
    c: { role: r() }`
  const { code, stdout } = await withSdk(config({ agents })).toolcrib(["verify", "a", "b"])
  expect(code).toBe(1)
  expect(stdout).toMatch(/^a .*differs\n {2}claudeOptions cannot hold agent "a"/m)
  expect(stdout).toContain('not checked, as they did not start: "c"')
})

test("the project's own SDK is the one that runs, and what it shows beyond a grant fails", async () => {
  const user = withOwnSdk(
    TEAM,
    `export const BUILTIN_TOOL_NAMES = [...real.BUILTIN_TOOL_NAMES, "Teleport"]
    export const query = ({ prompt, options }) => real.query({ prompt, options: { ...options, agent: undefined } })`,
  )
  const { code, stdout } = await user.toolcrib(["verify", "librarian"])
  expect(code).toBe(1)
  expect(stdout).toMatch(/shown but not granted: .*mcp__github__deleteRepo.*granted: Teleport.*SDK 9\.9\.9/s)
})

test("with --config, the SDK is the config's own, or else the working directory's", async () => {
  const here = withOwnSdk(TEAM, 'throw new Error("from here")')
  const loaded = async ({ root }) =>
    (await here.toolcrib(["verify", "-c", `${root}/toolcrib.config.ts`])).stderr
  expect(await loaded(project({ "toolcrib.config.ts": TEAM }))).toContain("from here")
  expect(await loaded(withOwnSdk(TEAM, 'throw new Error("from there")'))).toContain("from there")
})

test("what only a subagent is shown beyond its grant fails too", async () => {
  const user = withOwnSdk(
    TEAM,
    `export function query({ prompt, options }) {
      options.agents?.reviewer.tools.push("Bash")
      return real.query({ prompt, options })
    }`,
  )
  const { code, stdout } = await user.toolcrib(["verify", "lead"])
  expect([code, stdout]).toEqual([
    1,
    expect.stringContaining('subagent "reviewer": shown but not granted: Bash'),
  ])
})

test.each([
  [
    "no SDK",
    () => project({ "toolcrib.config.ts": TEAM }),
    [],
    "Run npm install @anthropic-ai/claude-agent-sdk",
  ],
  ["an SDK that does not load", () => withOwnSdk(TEAM, 'throw new Error("torn")'), [], "sdk.mjs: torn"],
  [
    "an SDK that does not start",
    () => withOwnSdk(TEAM, 'export function query() { throw new Error("no binary") }'),
    [],
    "the probe did not finish: no binary",
  ],
  ["an unknown agent", () => withSdk(TEAM), ["led"], 'Did you mean "lead"?'],
])("with %s it cannot run", async (_, make, args, message) => {
  const { code, stdout, stderr } = await make().toolcrib(["verify", ...args])
  expect([code, stdout, stderr]).toEqual([2, "", expect.stringContaining(message)])
  expect(stderr).not.toMatch(/^\s+at /m)
})

test("the project's files are run on the installed command, which needs no SDK", async () => {
  const user = await heldProject(`main: "a", agents: {
    a: { role: r("Bash", "Grep", "notes.read_note"), files: {}, subagents: ["b"] }, b: { role: r("Read") }, c: { role: r() } }`)
  const verify = (...args) =>
    user.scripted([], (_, { PATH }) => user.toolcrib(["verify", ...args], { env: { PATH } }))
  const { code, stdout, stderr } = await verify("--format", "json")
  expect([code, stderr]).toEqual([0, expect.stringContaining("Skipped claude-sdk")])
  expect(JSON.parse(stdout).claude.agents).toMatchObject([
    { agent: "a", shown: 3, shell: "sandboxed", subagents: [{ agent: "b", shown: 1 }] },
    { agent: "b", shown: 1 },
  ])

  user.write({ ".claude/settings.local.json": '{ "disableAllHooks": true }' })
  expect(await verify("b")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/hook\s+did\s+not\s+run/),
  })
})
