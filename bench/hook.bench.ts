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
  hosts: ["claude"],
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

const CALLS: [string, string, object, number][] = [
  ["no bounds", "WebFetch", { url: "https://example.com" }, 0],
  ["Read, files", "Read", { file_path: join(root, "src/a.ts") }, 0],
  ["Write, refused", "Write", { file_path: join(root, "a.ts"), content: "" }, 2],
  ["Bash, commands and sandbox", "Bash", { command: "git status --short" }, 0],
  ["a budget", "WebSearch", { query: "oaks" }, 0],
]
const rows = []
for (const [call, tool_name, tool_input, status] of CALLS) {
  const session = { session_id: "s", transcript_path: join(root, "s.jsonl"), cwd: root }
  const input = JSON.stringify({ ...session, hook_event_name: "PreToolUse", tool_name, tool_input })
  const hasPeer = existsSync(PEER)
  const { bare, ours, peer } = await timeRuns(
    {
      bare: () => node(["empty.cjs"], input),
      ours: () => assert.equal(node([".toolcrib/hook.cjs", "claude"], input), status),
      peer: () => hasPeer && assert.equal(node([PEER, "hook", "--claude-code"], input), 0),
    },
    31,
  )
  const theirs = hasPeer && {
    "cc-safety-net adds": duration(peer - bare),
    share: ratio(ours - bare, peer - bare),
  }
  rows.push({ call, "bare Node": duration(bare), "toolcrib adds": duration(ours - bare), ...theirs })
}
rmSync(root, { recursive: true })
table("One call of Claude Code's hook", rows)
