// The peer is installed outside the repository: npm install --prefix /tmp/peer cc-safety-net@2.4.5

import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { duration, ratio, table, timeRuns } from "./measure.js"

const PEER = join(tmpdir(), "peer/node_modules/cc-safety-net/dist/bin/cc-safety-net.js")
const CONFIG = `
import { claudeCode, commands, definePolicy, registry } from "toolcrib"
const tools = registry([claudeCode])
export default definePolicy({
  registry: tools,
  main: "implementer",
  hosts: ["claude", "gemini", "codex", "copilot"],
  agents: {
    implementer: {
      role: tools.role(["Read", "Write", "Bash", "WebFetch", "WebSearch"]),
      files: { write: ["src/**"], except: [".env*"] },
      limits: { Bash: { command: commands(["npm test", "git status *"]) } },
    },
  },
  rules: [{ atMost: 1e6, of: tools.role(["WebSearch"]) }],
})`

const root = realpathSync(mkdtempSync(join(tmpdir(), "toolcrib-bench-")))
for (const folder of ["node_modules", "home"]) mkdirSync(join(root, folder))
symlinkSync(resolve("."), join(root, "node_modules/toolcrib"))
writeFileSync(join(root, "toolcrib.config.ts"), CONFIG)
writeFileSync(join(root, "empty.cjs"), "")

const env = { PATH: process.env.PATH, HOME: join(root, "home"), CLAUDE_PROJECT_DIR: root }
const node = (args: readonly string[], input = ""): number | null =>
  spawnSync(process.execPath, args, { cwd: root, env, input }).status
assert.equal(node([resolve("dist/bin/toolcrib.js"), "generate"]), 0)

const COMMAND = { command: "git status --short" }
const named = (event: string, tool_name: string, tool_input: object): object => ({
  ...{ session_id: "s", transcript_path: join(root, "s.jsonl"), cwd: root },
  ...{ hook_event_name: event, tool_name, tool_input },
})
const claude = (tool: string, input: object): object => named("PreToolUse", tool, input)
const copilot = (toolName: string, toolArgs: object): object => ({
  sessionId: "s",
  cwd: root,
  toolName,
  toolArgs,
})
const PEER_FLAGS = {
  claude: "--claude-code",
  gemini: "--gemini-cli",
  codex: "--codex",
  copilot: "--copilot-cli",
}

/** A host, what the call is, the hook's input and its exit code. */
const CALLS: [keyof typeof PEER_FLAGS, string, object, number][] = [
  ["claude", "no bounds", claude("WebFetch", { url: "https://example.com" }), 0],
  ["claude", "Read, files", claude("Read", { file_path: join(root, "src/a.ts") }), 0],
  ["claude", "Write, refused", claude("Write", { file_path: join(root, "a.ts"), content: "" }), 2],
  ["claude", "Bash, commands and sandbox", claude("Bash", COMMAND), 0],
  ["claude", "a budget", claude("WebSearch", { query: "oaks" }), 0],
  ["gemini", "Read, files", named("BeforeTool", "read_file", { file_path: "src/a.ts" }), 0],
  ["gemini", "Bash, commands and sandbox", named("BeforeTool", "run_shell_command", COMMAND), 0],
  ["codex", "Read, files", claude("view_image", { path: "src/a.png" }), 0],
  ["copilot", "Read, files", copilot("view", { path: "src/a.ts" }), 0],
  ["copilot", "Bash, commands and sandbox", copilot("bash", COMMAND), 0],
]
writeFileSync(join(root, "s.jsonl"), "")
const rows = []
for (const [host, call, given, status] of CALLS) {
  const input = JSON.stringify(given)
  const hasPeer = existsSync(PEER)
  const { bare, ours, peer } = await timeRuns(
    {
      bare: () => node(["empty.cjs"], input),
      ours: () => assert.equal(node([".toolcrib/hook.cjs", host], input), status),
      peer: () => hasPeer && assert.equal(node([PEER, "hook", PEER_FLAGS[host]], input), 0),
    },
    31,
  )
  const theirs = hasPeer && {
    "cc-safety-net adds": duration(peer - bare),
    share: ratio(ours - bare, peer - bare),
  }
  rows.push({ host, call, "bare Node": duration(bare), "toolcrib adds": duration(ours - bare), ...theirs })
}
rmSync(root, { recursive: true })
table("One call of a coding agent's hook", rows)
