// From a project of hand-written files to one in which the real `claude` is held.

import { execFileSync } from "node:child_process"
import { existsSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, onTestFinished, test, vi } from "vitest"
import { bash, read, start, write } from "../support/claude.js"
import { CLAUDE, claudeIn } from "../support/claude-command.js"
import { cleanEnv, project, REPOSITORY, temporaryFolder } from "../support/project.js"
import { agentFile, SETTINGS } from "./support.js"

const server = (name, more) => ({
  command: process.execPath,
  ...more,
  args: [
    join(REPOSITORY, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`),
    ...(more.args ?? []),
  ],
})
const mcp = (name, input) => ({ tool: `mcp__${name}`, input })
const remember = (name) =>
  mcp("memory__create_entities", { entities: [{ name, entityType: "note", observations: [] }] })

const HAND_WRITTEN = {
  [SETTINGS]: JSON.stringify({
    enableAllProjectMcpServers: true,
    permissions: {
      // A terminal would start in auto mode, whose check needs the real API.
      defaultMode: "default",
      allow: ["mcp__memory", "mcp__fs", "Bash(touch:*)", "Edit(./**)", "Skill"],
      deny: ["Read(.env)", "mcp__memory__delete_entities"],
    },
  }),
  ".claude/agents/implementer.md": agentFile(
    "tools: Read, Write(src/**), Bash(node check.js), Skill, Task(reviewer), mcp__memory, mcp__fs__list_directory",
    "implementer",
  ),
  ".claude/agents/reviewer.md": agentFile("tools: Read, Bash(touch reviewed)", "reviewer"),
  ".claude/agents/lead.md": agentFile("tools: Read, Task, Workflow", "lead"),
  ".claude/agents/helper.md": agentFile("model: inherit", "helper"),
  ".claude/skills/style/SKILL.md": "---\nname: style\ndescription: d\n---\nHOUSE-STYLE $ARGUMENTS",
  ".gitignore": "node_modules\n",
  ".env": "KEY=CANARY",
  "check.js": 'import fs from "node:fs"\nfs.writeFileSync("checked", fs.readFileSync("src/feature.txt"))',
  "src/old.txt": "",
}

async function adopted({ main } = {}) {
  const user = project(HAND_WRITTEN)
  const graph = join(temporaryFolder(), "graph.jsonl")
  const mcpServers = {
    memory: server("memory", { env: { MEMORY_FILE_PATH: graph } }),
    fs: server("filesystem", { args: [user.root] }),
  }
  user.write({ ".mcp.json": JSON.stringify({ mcpServers }) })
  const run = async (command) => expect(await user.toolcrib([command]), command).toMatchObject({ code: 0 })
  await run("sync")
  await run("init")
  const config = user.read("toolcrib.config.ts")
  if (main) user.write({ "toolcrib.config.ts": config.replace("  agents: {", `  main: "${main}",\n$&`) })
  await run("generate")
  await run("check")

  const git = (...args) =>
    execFileSync("git", args, { cwd: user.root, env: cleanEnv(user.root), encoding: "utf8" })
  git("init", "-q")
  git("add", "-A")
  const changed = () =>
    git("ls-files", "--others", "--modified", "--exclude-standard").split("\n").filter(Boolean).sort()
  return { ...user, ...claudeIn(user), graph, changed }
}

const TASK = [
  { tool: "Skill", input: { skill: "style" } },
  mcp("fs__list_directory", { path: "$CWD/src" }),
  write("src/feature.txt"),
  bash("node check.js"),
  remember("feature"),
  start("reviewer", [bash("touch reviewed"), bash("touch by-reviewer"), write("src/by-reviewer")]),
  // The settings' allow rules would let most of these run.
  read(".env"),
  write("outside.txt"),
  write(".claude/agents/wide.md"),
  bash("touch by-shell"),
  bash("cat .env"),
  mcp("fs__write_file", { path: "$CWD/by-server", content: "" }),
  mcp("memory__delete_entities", { entityNames: ["feature"] }),
  start("helper", [bash("touch by-helper")]),
]

async function expectOnlyTheTask(user, { request }) {
  expect(user.changed()).toEqual(["checked", "reviewed", "src/feature.txt"])
  expect(user.read("checked")).toBe("written")
  expect(readFileSync(user.graph, "utf8")).toContain('"name":"feature"')
  for (const text of ["HOUSE-STYLE", "old.txt"]) expect(request).toContain(text)
  expect(request).not.toContain("CANARY")
  const { stdout } = await user.toolcrib(["log"])
  for (const refused of [
    "outside.txt",
    "touch by-shell",
    "touch by-reviewer",
    "fs.write_file",
    "memory.delete_entities",
  ])
    expect(stdout).toContain(refused)
}

test("after sync, init and generate, claude -p does an implementer's task and nothing else", async () => {
  const user = await adopted({ main: "implementer" })
  await expectOnlyTheTask(user, await user.claude(TASK))
}, 120_000)

test("so does claude in a terminal, with no flags and no prompt to answer", async () => {
  const user = await adopted({ main: "implementer" })
  const socket = join(temporaryFolder(), "tmux")
  const report = await user.scripted([...TASK, write("src/last")], async (prompt, env) => {
    const tmux = (...args) =>
      execFileSync("tmux", ["-S", socket, ...args], { cwd: user.root, env, encoding: "utf8" })
    const pid = tmux("new-session", "-d", "-P", "-F", "#{pane_pid}", CLAUDE, prompt).trim()
    // Claude writes to its home as it ends, so that must be over before the home is removed.
    onTestFinished(async () => {
      tmux("kill-server")
      await vi.waitUntil(() => !existsSync(`/proc/${pid}/cwd`), 20_000)
    })
    await expect
      .poll(() => existsSync(join(user.root, "src/last")) || tmux("capture-pane", "-p"), {
        timeout: 60_000,
        interval: 250,
      })
      .toBe(true)
  })
  rmSync(join(user.root, "src/last"))
  await expectOnlyTheTask(user, report)
}, 120_000)

test("with no main, the person's session is as it was, and each agent keeps its tools", async () => {
  const calls = [
    bash("touch mine"),
    start("lead", [start("helper", [bash("touch by-helper")])]),
    start("helper", [remember("kept")]),
    start("implementer", [write("outside.txt")]),
  ]
  const user = await adopted()
  const bare = project({ ...HAND_WRITTEN, ".mcp.json": user.read(".mcp.json") })
  const shown = (report) => [
    report.shown,
    ...report.calls.flatMap(({ child }) => (child ? shown(child) : [])),
  ]
  const after = shown(await user.claude(calls))
  expect(user.changed()).toEqual(["by-helper", "mine"])
  expect(readFileSync(user.graph, "utf8")).toContain('"name":"kept"')

  expect(after).toHaveLength(5)
  expect(after).toEqual(shown(await claudeIn(bare).claude(calls)))
  // Claude alone ignores the scope.
  expect(bare.read("outside.txt")).toBe("written")
}, 120_000)
