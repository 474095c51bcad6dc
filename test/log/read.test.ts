import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { project, REPOSITORY } from "../support/project.js"
import { bash, LOG, line, logged, REFUSAL, read } from "./support.js"

const NONE = { torn: 0, foreign: 0, laterVersion: 0, tooLong: 0 }

async function reportOf(text) {
  const { stdout } = await project({ "a.jsonl": text }).toolcrib(["log", "a.jsonl", "-f", "json"])
  return JSON.parse(stdout)
}

test("a named log of version 1 is counted with no config, and the text says what needs one", async () => {
  const user = project({ "a.jsonl": readFileSync(join(REPOSITORY, "test/fixtures/log-v1.jsonl"), "utf8") })
  const { code, stdout } = await user.toolcrib(["log", "a.jsonl", "./a.jsonl"])
  expect(code).toBe(0)
  expect(stdout).toContain("3 events in a.jsonl")
  expect(stdout).toContain("1 allowed, 1 would refuse (ran), 1 refused.")
  expect(stdout).toMatch(/1 +support +refund +refused +limit\n +The amount 5000/)
  expect(stdout).toContain("Found no config. Unused grants")
  expect(await user.toolcrib(["log", "a.jsonl", "--suggest"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("found no toolcrib.config.ts"),
  })
})

test.each([
  [[], "found no .toolcrib/decisions.jsonl. Give a guard"],
  [["gone.jsonl"], "cannot read gone.jsonl"],
  [["node_modules"], "EISDIR"],
])("log %j says what it cannot read", async (args, message) => {
  const result = await logged("").toolcrib(["log", ...args])
  expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) })
})

test("with no file named, it reads the log beside the config and its rotated files", async () => {
  const files = {
    [LOG]: line(),
    [`${LOG}.1`]: line(),
    [`${LOG}.2`]: line(),
    [`${LOG}.bak`]: line(),
    "src/a": "",
  }
  const { stdout } = await logged("", "", files).toolcrib(["log", "-f", "json"], { cwd: "src" })
  expect(JSON.parse(stdout)).toMatchObject({ events: 3, files: [`../${LOG}.2`, `../${LOG}.1`, `../${LOG}`] })
})

test.each([
  ["torn", line().slice(0, -9)],
  ["torn", '{"ver'],
  ["foreign", "Server started"],
  ["foreign", "null"],
  ["foreign", '{"level":"info"}'],
  ["foreign", line({ verdict: "maybe" })],
  ["foreign", line({ input: [] })],
  ["foreign", line({ time: "1" })],
  ["foreign", line({ time: "2026-13-01T09:00:00.000Z" })],
  ["laterVersion", line({ version: 2 })],
  ["tooLong", line({ reason: "x".repeat(2 ** 20) })],
  ["tooLong", "x".repeat(3 * 2 ** 20)],
])("a line that is %s is counted and skipped, in the middle and at the end (%#)", async (kind, text) => {
  expect(await reportOf([line(), text, line(), text].join("\n"))).toMatchObject({
    events: 2,
    skipped: { ...NONE, [kind]: 2 },
  })
})

test("a byte-order mark, CRLF, blank lines and the order of keys change nothing", async () => {
  const lines = Array.from({ length: 900 }, (_, at) => line({ ...REFUSAL, tool: `süß🙂${at % 7}` }))
  const plain = await reportOf(lines.join("\n"))
  expect(plain).toMatchObject({ events: 900, skipped: NONE })
  expect(plain.refusals.rows[0]).toMatchObject({ tool: "süß🙂0", count: 129 })
  expect(await reportOf(`\ufeff${lines.join("\r\n\r\n \n")}\r\n`)).toEqual(plain)
  const reversed = lines.map((each) =>
    JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(each)).reverse())),
  )
  expect(await reportOf(reversed.join("\n"))).toEqual(plain)
})

test.each(["text", "json", "html"])("an empty log has a report in %s", async (format) => {
  const user = logged("dev: { role: tools.all }", "", { [LOG]: "" })
  const { code, stdout } = await user.toolcrib(["log", "--suggest", "-f", format])
  expect(code).toBe(0)
  expect(stdout).toMatch(/0 events|"events": 0/)
})

test("refusals and approvals are listed by agent, tool and cause, commonest first, observed ones apart", async () => {
  const user = logged(`dev: {
    role: tools.role(["Bash", "shop.mail"]),
    confirm: tools.role(["shop.mail"]),
    limits: { Bash: { command: commands(["ls"]) } },
  }`)
  await user.call([read("a"), bash("rm a"), bash("rm b"), bash("rm b"), bash("ls"), ["shop.mail"]])
  await user.call([["shop.mail"], ["shop.mail"]], { approve: () => true })
  await user.call([bash("rm c"), bash("rm d")], { mode: "observe" })
  const { refusals, approvals } = await user.report()
  const brief = ({ rows }) =>
    rows.map(({ count, tool, outcome, code }) => `${count} ${tool} ${outcome} ${code}`)
  expect(brief(refusals)).toEqual([
    "3 Bash refused limit",
    "2 Bash wouldRefuse limit",
    "1 Read refused not-granted",
  ])
  expect(brief(approvals)).toEqual(["2 shop.mail approved approved", "1 shop.mail asked needs-approval"])
})

test("what was granted and never used is listed, and a former name counts as a use", async () => {
  const user = logged(`
    dev: {
      role: tools.role(["Read", "Write", "shop.lookUp"]).union(tools.server("tenant_*")),
      mayEnable: tools.role(["Grep"]),
      subagents: ["idle", "other"],
    },
    idle: { role: tools.role(["Read"]) },
    other: { role: tools.role([]) },`)
  const events = [
    { tool: "shop.find" },
    { tool: "tenant_crm.list" },
    { tool: "Write", verdict: "deny", code: "protected" },
    { tool: "Agent", input: { subagent_type: "other" } },
  ]
  user.write({ [LOG]: events.map(line).join("\n") })
  expect((await user.report()).comparison.unused).toEqual([
    { agent: "dev", seen: true, tools: ["Read", "Write"], mayEnable: ["Grep"], subagents: ["idle"] },
    { agent: "idle", seen: false, tools: ["Read"], mayEnable: [], subagents: [] },
  ])
})

test("the periods add up whatever the order and the span of the times", async () => {
  const times = ["2026-03-01T09:00:00.000Z", "9999-01-01T00:00:00.000Z", "0001-01-01T00:00:00+02:00"]
  for (const count of [1, 2, 3]) {
    const { periods } = (
      await reportOf(
        times
          .slice(0, count)
          .map((time) => `${line({ time })}\n`)
          .join(""),
      )
    ).times
    expect(periods.length).toBeLessThanOrEqual(101)
    expect([periods[0].allowed, periods.at(-1).allowed]).toEqual([1, 1])
    expect(periods.reduce((sum, { allowed }) => sum + allowed, 0)).toBe(count)
  }
})

test("repeated lines count as they do when each is parsed", async () => {
  const lines = Array.from({ length: 3000 }, (_, at) => {
    const time = new Date(1.8e12 + at * 987_654).toISOString()
    return line({ ...REFUSAL, time, tool: `t${(at * at) % 997}`, enforced: at % 3 > 0 })
  })
  const { times, ...report } = await reportOf(lines.join("\n"))
  expect(times).toMatchObject({ first: JSON.parse(lines[0]).time, last: JSON.parse(lines.at(-1)).time })
  expect(await reportOf(lines.join("\n "))).toEqual({ times, ...report })
})

test("a log larger than the heap, with a new name on every line, is read, and the cap is told", async () => {
  const user = logged("dev: { role: tools.all }")
  const padding = "x".repeat(20_000)
  const lines = Array.from({ length: 5010 }, (_, at) =>
    line({ ...REFUSAL, tool: `${at}${padding}`, reason: padding }),
  )
  user.write({ [LOG]: lines.join("\n") })
  const env = { NODE_OPTIONS: "--max-old-space-size=128" }
  const { code, stdout } = await user.toolcrib(["log", "--suggest"], { env })
  expect(code).toBe(0)
  expect(stdout).toContain("at its cap of 5,000 rows, so it lacks 10 events")
  expect(stdout).toContain("More was left out than these 20 notes say")
})

test.each(["text", "json", "html"])("logged text cannot steer a terminal in %s", async (format) => {
  const odd = "\u001b[2J\u009b\u202e\r\u2028"
  const events = [
    { agent: odd, tool: odd, code: odd },
    { tool: odd },
    { tool: "Bash", input: { command: odd } },
  ]
  const log = events.map((fields) => line({ ...REFUSAL, reason: odd, ...fields })).join("\n")
  const user = logged("dev: { role: tools.all }", "", { [LOG]: log })
  const { stdout } = await user.toolcrib(["log", "--suggest", "-f", format])
  expect(stdout).toContain("\\u001b[2J\\u009b\\u202e")
  expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}\p{Zl}]/u)
})
