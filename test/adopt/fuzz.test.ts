import fc from "fast-check"
import { claudeCode } from "toolcrib"
import { expect, test } from "vitest"
import { adopt } from "../../dist/hosts/claude/adopt/adoption.js"
import { lintAgent } from "../../dist/hosts/claude/lint/agent.js"
import { Report } from "../../dist/hosts/claude/lint/report.js"
import { lintSettings } from "../../dist/hosts/claude/lint/settings.js"
import { parseSettings } from "../../dist/hosts/claude/lint/settings-file.js"
import { AgentFile, parseAgentFile } from "../../dist/hosts/claude/project/agent-file.js"
import { ClaudeNames } from "../../dist/hosts/claude/project/names.js"
import { parseRule, splitRules } from "../../dist/hosts/claude/project/rule.js"
import { withTools } from "../../dist/hosts/claude/project/tools-field.js"
import { agentForms } from "./front-matter-forms.js"
import { agentFile } from "./support.js"

// These reach behind the command line, since a process for each case would be too slow.

const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 1500) }
const names = () => new ClaudeNames([{ name: "s" }])

const PIECES = [
  ..."()[]{},:*#&!|>-?'\"\\ \t\n\r\0.\uFEFF\u2028",
  ...["Read", "Bash", "Write", "Task", "WebFetch", "mcp__", "s", "__", ":*", "__proto__", "constructor"],
  ...["---", "\n  ", "\n- ", "\ntools:", ": ", "<<", "*a", "&a ", "!!set ", "!!omap ", "domain:"],
]
const soup = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(""))
const damaged = (texts) =>
  fc
    .tuple(texts, fc.array(fc.tuple(fc.noBias(fc.nat(300)), fc.nat(3), soup), { maxLength: 2 }))
    .map(([text, edits]) =>
      edits.reduce(
        (each, [at, cut, put]) =>
          each.slice(0, at % each.length) + put + each.slice((at % each.length) + cut),
        text,
      ),
    )
const agentTexts = damaged(agentForms.map((form) => form("a")))

function expectPlaced(findings, text) {
  const lines = text.split("\n")
  for (const { line, column, message } of findings) {
    expect(message).not.toMatch(/undefined|\[object/)
    expect(column).toBeLessThanOrEqual(lines[line - 1].length + 1)
  }
}

test("a rule is its tool and its scope, and splitting a list loses only separators", () => {
  fc.assert(
    fc.property(soup, (text) => {
      const rule = parseRule(text)
      if (rule) expect(rule.scope === undefined ? rule.tool : `${rule.tool}(${rule.scope})`).toBe(text)
      expect(splitRules(text).join("").replace(/[\s,]/g, "")).toBe(text.replace(/[\s,]/g, ""))
    }),
    RUNS,
  )
})

test("any rule and any damage to settings gives findings in place, and one if it is no longer JSON", () => {
  const settings = fc
    .array(soup, { maxLength: 3 })
    .map((rules) => JSON.stringify({ permissions: { allow: rules, deny: rules } }, null, 1))
  fc.assert(
    fc.property(damaged(settings), (text) => {
      const report = new Report()
      const read = parseSettings("f", text)
      lintSettings(report, read, names(), new Set(["Read"]))
      expectPlaced(report.findings, text)
      if (read.fault) expect(() => JSON.parse(text)).toThrow()
      else expect(() => JSON.parse(text)).not.toThrow()
    }),
    RUNS,
  )
})

test("a list of any text grants no built-in that it does not name", () => {
  fc.assert(
    fc.property(soup, (list) => {
      // They end the front matter, in Claude too.
      if (list.includes("---")) return
      const agent = parseAgentFile("a.md", agentFile(`tools: ${JSON.stringify(list)}`))
      if (!(agent instanceof AgentFile) || list.split(/[ ,]/).some((word) => word.trim() === "*")) return
      const written = list.replace("Task", "Agent")
      const builtIns = adopt([agent], names()).agents[0].tools.filter((id) => id in claudeCode.tools)
      expect(builtIns.filter((id) => !written.includes(id))).toEqual([])
    }),
    RUNS,
  )
})

test("a rewrite of any form keeps every comment", () => {
  const comments = (text) => text.match(/# (why|note)/g)
  fc.assert(
    fc.property(agentForms, fc.subarray(["Grep", "Read", "mcp__s__a"]), (form, wanted) => {
      const agent = parseAgentFile("a.md", form("a"))
      const edited = agent instanceof AgentFile && withTools(agent, wanted)
      if (edited) expect(comments(edited.text)).toEqual(comments(agent.text))
    }),
    RUNS,
  )
})

test("damaged front matter gives findings in place, and a rewrite lists the grant and changes no other key", () => {
  let rewritten = 0
  fc.assert(
    fc.property(agentTexts, fc.subarray(["Grep", "Read", "mcp__s__a"]), (text, wanted) => {
      const agent = parseAgentFile("a.md", text)
      if (!(agent instanceof AgentFile)) return expectPlaced([agent], text)
      const report = new Report()
      lintAgent(report, agent, names())
      expectPlaced(report.findings, text)

      const edited = withTools(agent, wanted)
      if (!edited) return
      rewritten++
      const again = parseAgentFile("a.md", edited.text)
      expect([...new Set(again.tools.map((entry) => entry.text))].sort()).toEqual(wanted)
      expect({ ...again.values, tools: 0 }).toEqual({ ...agent.values, tools: 0 })
      expect(edited.text.slice(again.frontMatter.end)).toBe(text.slice(agent.frontMatter.end))
    }),
    RUNS,
  )
  expect(rewritten).toBeGreaterThan(RUNS.numRuns / 5)
})
