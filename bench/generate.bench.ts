import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { appendFileSync, readFileSync, rmSync } from "node:fs"
import { join, resolve } from "node:path"
import { duration, ratio, table, timeRuns } from "./measure.js"
import { randomConfig, scratch } from "./policy-source.js"

const CLI = resolve("dist/bin/toolcrib.js")
const TELL_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))'

const configs = {
  "this repository's": readFileSync("toolcrib.config.ts", "utf8"),
  "500 tools, 50 agents": randomConfig(500, 50).text,
  "5,000 tools, 500 agents": randomConfig(5000, 500).text,
}

const rows = []
for (const [policy, text] of Object.entries(configs)) {
  const cwd = scratch({ "toolcrib.config.ts": text })
  const node = (says, ...args) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" })
    assert(status === 0 && stdout.startsWith(says), stderr)
    return stderr
  }
  const write = (...flags) => {
    rmSync(join(cwd, "generated"), { recursive: true, force: true })
    return node("Wrote", ...flags, CLI, "generate")
  }
  // jiti keeps a compiled config under a hash of its text, so a config that was just edited costs more.
  const edit = () => appendFileSync(join(cwd, "toolcrib.config.ts"), "//\n")
  const { baseline, ...times } = await timeRuns({
    baseline: () => node("", "--input-type=module", "-e", 'import "ts-morph"'),
    "generate, after an edit": () => edit() ?? write(),
    "generate, writing": () => write(),
    "generate, nothing to write": () => node("Up to date", CLI, "generate"),
    check: () => node("Up to date", CLI, "check"),
  })
  edit()
  rows.push({
    policy,
    "Node and ts-morph": duration(baseline),
    ...Object.fromEntries(
      Object.entries(times).map(([name, time]) => [name, `${duration(time)} (${ratio(time, baseline)})`]),
    ),
    "most memory": `${Math.round(Number(write("--import", TELL_MEMORY)) / 1024)} MB`,
  })
}
table("The command line, beside starting Node and importing ts-morph", rows)
