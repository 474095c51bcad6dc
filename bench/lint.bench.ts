// lint, init, generate and check on a project's Claude files, through the command, at two sizes.

import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, resolve } from "node:path"
import { duration, random, ratio, sample, table, timeRuns } from "./measure.js"

const CLI = resolve("dist/bin/toolcrib.js")
const BUILT_INS = ["Read", "Glob", "Grep", "Edit", "Write", "Bash", "WebFetch", "WebSearch"]

/** The least that a linter in Node can do: start, and read each file. */
const FLOOR = `const fs = require("fs")
const names = fs.readdirSync(".claude", { recursive: true }).filter((name) => /\\.(md|json)$/.test(name))
for (const name of names) fs.readFileSync(".claude/" + name, "utf8")
console.log(names.length)`

const range = (length: number): number[] => Array.from({ length }, (_, at) => at)

async function measure(scale: number): Promise<Record<string, string | number>> {
  const root = mkdtempSync(join(tmpdir(), "toolcrib-bench-"))
  const write = (name: string, text: string): void => {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), text)
  }
  const node = (args: string[], expected: number): string => {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: root, encoding: "utf8" })
    assert.equal(status, expected, stderr)
    return stdout
  }

  const servers = range(3 * scale).map((at) => `server${at}`)
  const tools = range(30).map((at) => `tool_${at}`)
  const spellings = servers.flatMap((server) => tools.map((tool) => `mcp__${server}__${tool}`))
  for (const server of servers) {
    const call = `mcpServer("${server}", ${JSON.stringify(tools)})`
    write(`generated/servers/${server}.ts`, `import { mcpServer } from "toolcrib"\nexport default ${call}\n`)
  }
  const rules = range(100 * scale).map((at) =>
    random(4) ? `Bash(task${at} run:*)` : sample(spellings, 1)[0],
  )
  write(
    ".claude/settings.json",
    JSON.stringify({ permissions: { allow: rules, deny: ["Write(.env)"] } }, null, 2),
  )

  // One file in four has a retired tool, and half have a description that is not strict YAML.
  const agents = range(20 * scale).map((at) => {
    const listed = [...sample(BUILT_INS, 4), ...sample(spellings, 8), ...(at % 4 ? [] : ["LS"])]
    const description = (random(2) ? "Example: user: help. " : "Use it for reviews. ").repeat(40)
    return `---\nname: a${at}\ndescription: ${description}\ntools: ${listed.join(", ")}\n---\n${"Prompt.\n".repeat(500)}`
  })
  const writeAgents = (): void => {
    for (const [at, text] of agents.entries()) write(`.claude/agents/a${at}.md`, text)
  }
  writeAgents()
  const skills = range(10 * scale)
  for (const at of skills) {
    const allowed = [...sample(BUILT_INS, 3), `Bash(task${at} run:*)`].join(", ")
    const text = `---\ndescription: Use it: now.\nallowed-tools: ${allowed}\n---\n${"Prompt.\n".repeat(500)}`
    write(at % 2 ? `.claude/commands/c${at}.md` : `.claude/skills/s${at}/SKILL.md`, text)
  }
  write("package.json", '{ "type": "module" }')
  mkdirSync(join(root, "node_modules"))
  symlinkSync(resolve("."), join(root, "node_modules/toolcrib"))

  try {
    const { files, findings } = JSON.parse(node([CLI, "lint", "--format", "json"], 1))
    assert.equal(files.length, Number(node(["-e", FLOOR], 0)))
    assert.equal(findings.length, agents.length / 4 + 1)
    const times = await timeRuns({
      floor: () => node(["-e", FLOOR], 0),
      lint: () => node([CLI, "lint"], 1),
      init: () => {
        rmSync(join(root, "toolcrib.config.ts"), { force: true })
        node([CLI, "init"], 0)
      },
      generate: () => assert.equal(node([CLI, "generate"], 0).match(/\.md/g)?.length, agents.length / 4),
      check: () => node([CLI, "check"], 0),
      writeAgents,
    })
    return {
      "Agent files": agents.length,
      "Skills and commands": skills.length,
      Rules: rules.length,
      "Synced tools": spellings.length,
      "Node reads the files": duration(times.floor),
      lint: `${duration(times.lint)} (${ratio(times.lint, times.floor)})`,
      init: duration(times.init),
      "generate, rewriting a quarter": duration(times.generate),
      check: duration(times.check),
    }
  } finally {
    rmSync(root, { recursive: true })
  }
}

table("Claude's files", [await measure(1), await measure(10)])
