// npm run demo: the main job from end to end, on the real Claude Agent SDK. It needs no key and no network.

import { spawnSync } from "node:child_process"
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { isDeepStrictEqual } from "node:util"
import type { Options } from "@anthropic-ai/claude-agent-sdk"
import { claudeOptions } from "toolcrib/claude"
import { probeClaude } from "toolcrib/testing"
import { effectsOf, PERMISSIVE_FILES, tryEverything } from "./attempts.js"
import { sessionKeepsToTenant, shellKeepsToFiles } from "./bounds.js"

function toolcrib(...args: string[]): number | null {
  console.log(`$ toolcrib ${args.join(" ")}`)
  return spawnSync(process.execPath, ["dist/bin/toolcrib.js", ...args], { stdio: ["ignore", 1, 1] }).status
}

console.log("1. Generate the constants from toolcrib.config.ts\n")
if (toolcrib("generate") !== 0) process.exit(1)
const { agents } = await import("../../generated/agents.js")
console.log(`agents.search.allowed     ${agents.search.allowed.join(", ")}`)
console.log(`agents.search.disallowed  the other ${agents.search.disallowed.length} registered tools`)

console.log("\n2. Make a typo in a copy of the config\n")
const folder = mkdtempSync(".demo-")
const copy = join(folder, "toolcrib.config.ts")
writeFileSync(copy, readFileSync("toolcrib.config.ts", "utf8").replace("search_nodes", "serch_nodes"))
const refused = toolcrib("generate", "--config", copy) === 1
rmSync(folder, { recursive: true })

console.log("\n3. A read-only reviewer under acceptEdits, with a scripted model that tries everything\n")
const byHand: Options = { permissionMode: "acceptEdits", allowedTools: ["Read", "Glob", "Grep"] }
const setups: Record<string, Options> = {
  allowedTools: byHand,
  "and a block list": { ...byHand, disallowedTools: ["Bash", "Write", "Edit", "WebFetch", "WebSearch"] },
  toolcrib: claudeOptions(agents.reviewer, { permissionMode: "acceptEdits" }),
}
console.log(`${"".padEnd(18)}shown  not granted, yet ran`)
for (const [name, options] of Object.entries(setups)) {
  const result = await probeClaude(options, tryEverything())
  const leaked = effectsOf(result).filter((tool) => !agents.reviewer.can(tool))
  console.log(
    `${name.padEnd(18)}${String(result.shown.length).padStart(5)}  ${leaked.join(", ") || "nothing"}`,
  )
}

console.log("\n4. Every agent, with permissive settings files and a server that offers an unregistered tool")
console.log("   Each cell: tools shown / granted tools that ran / other tools that ran\n")
const modes = ["dontAsk", "default", "acceptEdits", "bypassPermissions"] as const
const row = (cells: readonly unknown[]): void =>
  console.log(
    cells
      .map((cell) => String(cell).padEnd(12))
      .join("")
      .trimEnd(),
  )
row(["", "granted", ...modes])
let exact = true
for (const grant of Object.values(agents)) {
  const cells = modes.map(async (permissionMode) => {
    const options = claudeOptions(grant, {
      permissionMode,
      allowDangerouslySkipPermissions: permissionMode === "bypassPermissions",
      settingSources: ["user", "project", "local"],
    })
    const result = await probeClaude(options, tryEverything(PERMISSIVE_FILES))
    const ran = effectsOf(result)
    const granted = ran.filter((tool) => grant.can(tool)).length
    exact &&= isDeepStrictEqual([result.shown, ran], [grant.allowed, grant.allowed])
    return `${result.shown.length} / ${granted} / ${ran.length - granted}`
  })
  row([grant.name, grant.tools.length, ...(await Promise.all(cells))])
}

console.log(
  exact ? "\nEach agent was shown its grant, and ran nothing else." : "\nAn agent differed from its grant.",
)

console.log("\n5. A shell that keeps to files\n")
const confined = await shellKeepsToFiles()
console.log("\n6. A session that keeps to its tenant\n")
const separate = await sessionKeepsToTenant()
process.exitCode = exact && refused && confined && separate ? 0 : 1
