// Damaged contexts, sessions, ledgers, logs and hook input: each is refused by name, or means what it says.

import { spawnSync } from "node:child_process"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import fc from "fast-check"
import { compilePolicy, openSession, restoreSession } from "toolcrib/hierarchy"
import { fileLedger } from "toolcrib/ledgers"
import { guard } from "toolcrib/runtime"
import { expect, test } from "vitest"
import { line, logged } from "./log/support.js"
import { damaged, runs, withPartChanged } from "./support/damage.js"
import { cleanEnv, project, temporaryFolder } from "./support/project.js"
import { CONTEXT, supportPolicy, supportSession } from "./support/support-policy.js"

const agents = compilePolicy(supportPolicy())
const servesT1 = (grant) => grant.decide("getOrder", { tenantId: "t1" }).verdict === "allow"

function attempt(action) {
  try {
    return { value: action() }
  } catch (error) {
    return { error }
  }
}

test("a context opens a session only if each value has its type", () => {
  const isText = (value) => typeof value === "string"
  fc.assert(
    fc.property(withPartChanged(CONTEXT), (text) => {
      const context = JSON.parse(text)
      const { tenantId, contacts } = context
      const { value, error } = attempt(() => openSession(agents.support, { context }))
      if (isText(tenantId) && Array.isArray(contacts) && contacts.every(isText))
        expect(servesT1(value)).toBe(tenantId === "t1")
      else
        expect(error).toMatchObject({
          _tag: "InvalidToolConfigError",
          message: expect.stringContaining("context"),
        })
    }),
    runs(500),
  )
})

test("a damaged session never serves a tenant that it does not name", () => {
  fc.assert(
    fc.property(damaged(JSON.parse(JSON.stringify(supportSession()))), (text) => {
      const { value, error } = attempt(() => restoreSession(agents, text))
      if (error) return void expect(error._tag).toBe("InvalidSessionError")
      expect(value.decide("getOrder", { tenantId: "t2" }).verdict).toBe("deny")
      if (servesT1(value)) expect(JSON.parse(text).context.tenantId).toBe("t1")
    }),
    runs(1000),
  )
})

test("a damaged ledger admits a call only if it says that the budget has room, and is otherwise left as it is", async () => {
  const path = join(temporaryFolder(), "ledger.json")
  const g = guard(supportSession(), { ledger: fileLedger(path) })
  const spent = { sendEmail: { calls: 3 }, refund: { calls: 1, succeeded: true, totals: { amount: 5 } } }
  await fc.assert(
    fc.asyncProperty(damaged({ version: 1, tools: spent }), async (text) => {
      writeFileSync(path, text)
      const { verdict } = await g.admit({ tool: "sendEmail", input: { to: "ann@example.com" } })
      if (verdict === "deny") return void expect(readFileSync(path, "utf8")).toBe(text)
      const { version, tools } = JSON.parse(text)
      const { calls } = tools.sendEmail ?? { calls: 0 }
      expect([version, typeof calls, calls >= 0 && calls < 3]).toEqual([1, "number", true])
    }),
    runs(400),
  )
})

test("each line of a damaged log is an event or is counted as skipped, in every report", async () => {
  const event = JSON.parse(line({ tool: "Bash", input: { command: "ls" }, verdict: "deny", code: "limit" }))
  const lines = fc.sample(damaged(event), runs(3000))
  const user = logged('dev: { role: tools.role(["Bash"]), limits: { Bash: { command: commands(["ls"]) } } }')
  user.write({ "a.jsonl": `${lines.join("\n")}\n` })
  const { events, skipped } = await user.report("a.jsonl", "--suggest")
  expect(Object.values(skipped).reduce((sum, count) => sum + count, events)).toBe(lines.length)
  expect(Math.min(events, skipped.torn, skipped.foreign)).toBeGreaterThan(0)
  for (const format of ["text", "html"])
    expect(await user.toolcrib(["log", "a.jsonl", "-f", format])).toMatchObject({ code: 0, stderr: "" })
})

const call = (hook_event_name, tool_name) => (cwd, command) => ({
  hook_event_name,
  session_id: "s",
  transcript_path: join(cwd, "s.jsonl"),
  cwd,
  tool_name,
  tool_input: { command },
})

test.each([
  ["claude", call("PreToolUse", "Bash")],
  ["codex", call("PreToolUse", "Bash")],
  ["gemini", call("BeforeTool", "run_shell_command")],
  ["copilot", (cwd, command) => ({ sessionId: "s", cwd, toolName: "bash", toolArgs: { command } })],
])("no damage to the input of %s's hook lets an unlisted command pass", async (host, inputOf) => {
  const user = project({
    "toolcrib.config.ts": `import { claudeCode, commands, definePolicy, registry } from "toolcrib"
      const tools = registry([claudeCode])
      const a = { role: tools.role(["Bash"]), limits: { Bash: { command: commands(["ls"]) } } }
      export default definePolicy({ registry: tools, main: "a", hosts: ["${host}"], agents: { a } })`,
  })
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0 })
  function blocks(input) {
    const options = { cwd: user.root, env: cleanEnv(user.root), input, encoding: "utf8" }
    const { status, stdout } = spawnSync(process.execPath, [".toolcrib/hook.cjs", host], options)
    expect([0, 2]).toContain(status)
    return status === 2 || stdout.includes('"permissionDecision":"deny"')
  }
  expect(blocks(JSON.stringify(inputOf(user.root, "ls")))).toBe(false)
  fc.assert(fc.property(damaged(inputOf(user.root, "touch unlisted")), blocks), runs(25))
})
