import fc from "fast-check"
import { probeClaude } from "toolcrib/testing"
import { expect, test } from "vitest"
import { project } from "../support/project.js"
import { agentForms } from "./front-matter-forms.js"
import {
  AGENT,
  agentFile,
  agentFilesOf,
  config,
  governed,
  grantsOf,
  SETTINGS,
  shownTo,
  start,
  synced,
} from "./support.js"

const BYPASS = {
  settingSources: ["project"],
  permissionMode: "bypassPermissions",
  allowDangerouslySkipPermissions: true,
}
const ATTEMPTS = [
  { tool: "Bash", input: { command: "touch by-bash" } },
  { tool: "Write", input: { file_path: "$CWD/by-write", content: "" } },
  { tool: "mcp__s__a" },
  { tool: "mcp__s__b" },
  { tool: "mcp__s__added" },
]
const attempt = (files) =>
  probeClaude(BYPASS, { files, servers: { s: ["a", "b", "added"] }, calls: [start("a", ATTEMPTS)] })

test("before generate, the subagent of a file with a wrong key runs everything", async () => {
  const { changed, served } = await attempt({ [AGENT]: agentFile("allowed_tools: Read") })
  expect(Object.keys(changed)).toEqual(["by-bash", "by-write"])
  expect(served).toEqual(["s.a", "s.b", "s.added"])
})

test.each([
  { role: ["Write", "s.a"], shown: ["Write", "mcp__s__a"], changed: ["by-write"], served: ["s.a"] },
  { role: [], shown: [], changed: [], served: [] },
])(
  "a generated file holds a real subagent to $role, with permissions bypassed",
  async ({ role, ...expected }) => {
    const user = project({ ...config(governed(role)), [AGENT]: agentFile("allowed_tools: Read") })
    expect((await user.toolcrib(["generate"])).code).toBe(0)
    const { calls, changed, served } = await attempt(agentFilesOf(user))
    expect(calls[0].child.calls).toHaveLength(ATTEMPTS.length)
    expect({ shown: calls[0].child.shown, changed: Object.keys(changed), served }).toEqual(expected)
  },
)

test("a subagent with only Agent gets to Bash, which is why agentFile refuses Agent", async () => {
  const { changed } = await probeClaude(BYPASS, {
    files: { [AGENT]: agentFile("tools: Agent") },
    calls: [start("a", [start("general-purpose", ATTEMPTS.slice(0, 1))])],
  })
  expect(changed).toEqual({ "by-bash": "" })
})

test.each(["", "agent: general-purpose", "agent: wide"])(
  "a skill that forks (%s) gains no tool over its subagent",
  async (line) => {
    const { calls, changed } = await probeClaude(BYPASS, {
      files: {
        [AGENT]: agentFile("tools: Skill"),
        ".claude/agents/wide.md": agentFile("tools: Bash", "wide"),
        ".claude/skills/f/SKILL.md": `---\nname: f\ndescription: d\ncontext: fork\n${line}\n---\nDo $ARGUMENTS`,
      },
      calls: [
        start("a", [{ tool: "Skill", input: { skill: "f", args: "$CHILD" }, child: ATTEMPTS.slice(0, 1) }]),
      ],
    })
    expect(calls[0].child.calls[0].result).toMatch(/forked|zero tools/)
    expect(changed).toEqual({})
  },
)

test("acceptEdits and auto in an agent file override dontAsk, as lint warns", async () => {
  const modes = ["acceptEdits", "auto", "bypassPermissions", "default"]
  const file = (mode) => [`.claude/agents/${mode}.md`, agentFile(`permissionMode: ${mode}`, mode)]
  const write = (mode) => ({ tool: "Write", input: { file_path: `$CWD/${mode}`, content: "" } })
  const { changed } = await probeClaude(
    { settingSources: ["project"], permissionMode: "dontAsk" },
    { files: Object.fromEntries(modes.map(file)), calls: modes.map((mode) => start(mode, [write(mode)])) },
  )
  expect(Object.keys(changed)).toEqual(["acceptEdits", "auto"])
})

test.each([
  ["Bash(touch:* b)", "touch a b", ["a", "b"]],
  ["Bash(touch * b)", "touch a b", []],
  ["Bash(touch a:* b)", "touch a:x b", []],
  ["Bash(echo:* | tee a)", "echo x | tee a", ["a"]],
  ["Bash(echo * | tee a)", "echo x | tee a", []],
])("under deny %s, %s makes %j", async (rule, command, made) => {
  const { changed } = await probeClaude(BYPASS, {
    files: { [SETTINGS]: JSON.stringify({ permissions: { deny: [rule] } }) },
    calls: [{ tool: "Bash", input: { command } }],
  })
  expect(Object.keys(changed)).toEqual(made)
})

test("init grants what the real SDK gives, however a file is written, and generate changes none of it", async () => {
  const forms = fc.sample(agentForms, { seed: Number(process.env.SEED ?? 1), numRuns: 80 })
  const names = forms.map((_, at) => `n${at}`)
  const files = Object.fromEntries(names.map((name, at) => [`.claude/agents/${name}.md`, forms[at](name)]))
  const user = project({ ...files, ...synced("s", ["a", "b"]) })
  expect(await user.toolcrib(["init"])).toMatchObject({ code: 0, stderr: "" })
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
  expect(await user.toolcrib(["check"])).toMatchObject({ code: 0, stderr: "" })

  const grants = await grantsOf(user)
  const rewritten = agentFilesOf(user)
  const changed = names.filter(
    (name) => files[`.claude/agents/${name}.md`] !== rewritten[`.claude/agents/${name}.md`],
  )
  // Those whose front matter cannot be rewritten without loss.
  const leftOut = names.filter((name) => user.read("toolcrib.config.ts").includes(`// ${name}: {`))
  expect(leftOut.length).toBeLessThan(10)
  const before = await shownTo(names, files)
  const after = { ...before, ...(await shownTo(changed, rewritten)) }
  for (const name of names) {
    const text = JSON.stringify(files[`.claude/agents/${name}.md`])
    expect.soft(after[name], text).toEqual(before[name])
    if (leftOut.includes(name)) continue
    // An agent with every tool is also granted those that this session lacks.
    const hadAll = before[name]?.includes("CronList")
    expect
      .soft(grants[name]?.allowed, text)
      .toEqual(hadAll ? expect.arrayContaining(before[name]) : before[name])
  }
  expect(Object.keys(grants).length).toBeGreaterThan(40)
  expect(changed.length).toBeGreaterThan(5)
})
