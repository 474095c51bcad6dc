import fc from "fast-check"
import { claudeCode } from "toolcrib"
import { expect, test } from "vitest"
import { adopt } from "../../dist/hosts/claude/adopt/adoption.js"
import { lintAgent } from "../../dist/hosts/claude/lint/agent.js"
import { Layer } from "../../dist/hosts/claude/lint/layers.js"
import { Report } from "../../dist/hosts/claude/lint/report.js"
import { lintSettings } from "../../dist/hosts/claude/lint/settings.js"
import { parseSettings } from "../../dist/hosts/claude/lint/settings-file.js"
import { lintSkill } from "../../dist/hosts/claude/lint/skill.js"
import { AgentFile, parseAgentFile } from "../../dist/hosts/claude/project/agent-file.js"
import { readFrontMatter } from "../../dist/hosts/claude/project/front-matter.js"
import { ClaudeNames } from "../../dist/hosts/claude/project/names.js"
import { parseRule, splitRules } from "../../dist/hosts/claude/project/rule.js"
import { withTools } from "../../dist/hosts/claude/project/tools-field.js"
import { edited } from "../../dist/review/fix.js"
import { byPlace } from "../../dist/review/lint.js"
import { agentForms } from "./front-matter-forms.js"
import { agentFile } from "./support.js"

// These reach behind the command line, since a process for each case would be too slow.

const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 1500) }
const names = () => new ClaudeNames([{ name: "s" }])
const surroundings = () => ({ root: "/nowhere", names: names(), agents: new Set(["Read"]), others: [] })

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
      lintSettings(report, new Layer(read, "f"), surroundings())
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
      const rewrite = agent instanceof AgentFile && withTools(agent, wanted)
      if (rewrite) expect(comments(rewrite.text)).toEqual(comments(agent.text))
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

      const rewrite = withTools(agent, wanted)
      if (!rewrite) return
      rewritten++
      const again = parseAgentFile("a.md", rewrite.text)
      expect([...new Set(again.tools.map((entry) => entry.text))].sort()).toEqual(wanted)
      expect({ ...again.values, tools: 0 }).toEqual({ ...agent.values, tools: 0 })
      expect(rewrite.text.slice(again.frontMatter.end)).toBe(text.slice(agent.frontMatter.end))
    }),
    RUNS,
  )
  expect(rewritten).toBeGreaterThan(RUNS.numRuns / 5)
})

/** The text after one round of --fix. */
function fixed(text, lint) {
  const report = new Report()
  lint(report)
  expectPlaced(report.findings, text)
  return edited(text, report.findings.sort(byPlace)).text
}

test("--fix leaves settings JSON, and keeps every rule that it has no certain word on", () => {
  const sound = ["Edit(a)", "Bash(ls, x)", 'Bash(echo ",]")']
  const rules = fc.array(fc.oneof(soup, fc.constantFrom(...sound, "Write(a)", "Write(b)", "BashOutput", "")))
  fc.assert(
    fc.property(rules, fc.constantFrom("", 2, "\t"), fc.constantFrom("", ","), (deny, indent, comma) => {
      const text = `${JSON.stringify({ permissions: { deny } }, null, indent).slice(0, -1)}${comma}}`
      const lint = (report) => lintSettings(report, new Layer(parseSettings("f", text), "f"), surroundings())
      const after = JSON.parse(fixed(text, lint)).permissions.deny
      expect(after).toEqual(expect.arrayContaining(sound.filter((rule) => deny.includes(rule))))
    }),
    RUNS,
  )
})

test("--fix changes only a list's spare and misspelt entries, however the list is written", () => {
  const KEPT = ["Read", "Glob", "Raed", "mcp__s__a"]
  const entries = fc.array(fc.constantFrom(...KEPT, "grep", "BashOutput", "TaskOutput"), {
    minLength: 1,
    maxLength: 5,
  })
  const layouts = [
    ...[", ", ",", " ", ",\n  "].flatMap((glue) => [
      (all) => ` ${all.join(glue)}`,
      (all) => ` "${all.join(glue)}"`,
    ]),
    ...[", ", ", # a,\n  "].flatMap((glue) => [
      (all) => ` [${all.join(glue)}]`,
      (all) => ` ['${all.join(`'${glue}'`)}']`,
    ]),
    ...["$", '"$"', "$ # why", "$, Edit"].map(
      (form) => (all) => all.map((each) => `\n  - ${form.replace("$", each)}`).join(""),
    ),
    (all) => ` &x ${all.join(", ")}\nother: *x`,
    (all) => ` >\n  ${all.join(",\n  ")}`,
  ]
  let changed = 0
  fc.assert(
    fc.property(
      entries,
      fc.constantFrom(...layouts),
      fc.boolean(),
      fc.boolean(),
      (all, layout, loose, crlf) => {
        const plain = agentFile(`${loose ? "x: a: b\n" : ""}tools:${layout(all)}\ncolor: red`)
        const text = crlf ? plain.replaceAll("\n", "\r\n") : plain
        const agent = parseAgentFile("a.md", text)
        if (!(agent instanceof AgentFile)) return
        const again = parseAgentFile(
          "a.md",
          fixed(text, (report) => lintAgent(report, agent, names())),
        )
        const live = ({ tools }) =>
          tools.map(({ text }) => text.toLowerCase()).filter((name) => !/^\w+output$/.test(name))
        expect(live(again)).toEqual(live(agent))
        expect(again.tools).not.toEqual([])
        expect({ ...again.values, tools: 0 }).toEqual({ ...agent.values, tools: 0 })
        expect(again.text.match(/#.*/g)).toEqual(text.match(/#.*/g))
        if (again.text !== text) changed++
      },
    ),
    RUNS,
  )
  expect(changed).toBeGreaterThan(RUNS.numRuns / 4)
})

test("a damaged skill gives findings in place, and --fix keeps its body and its other keys", () => {
  fc.assert(
    fc.property(agentTexts, (agent) => {
      const text = agent.replace(/^tools/gm, "allowed-tools")
      const after = fixed(text, (report) => lintSkill(report, "SKILL.md", text, names(), "/nowhere"))
      if (after === text) return
      const [old, now] = [readFrontMatter(text), readFrontMatter(after)]
      expect(after.slice(now.end)).toBe(text.slice(old.end))
      expect(now.values.description).toEqual(old.values.description)
    }),
    RUNS,
  )
})
