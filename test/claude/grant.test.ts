import { resolve } from "node:path"
import { definePolicy, registry, toolset } from "toolcrib"
import { claudeArgs, claudeOptions } from "toolcrib/claude"
import { compilePolicy } from "toolcrib/hierarchy"
import { guard } from "toolcrib/runtime"
import { probeClaude } from "toolcrib/testing"
import { expect, test } from "vitest"
import { effectsOf, PERMISSIVE_FILES, tryEverything } from "../../examples/demo/attempts.js"
import { agents } from "../../generated/agents.js"
import { inMode, LOAD_SETTINGS } from "../support/claude.js"
import { thrown } from "../support/grants.js"

// Every agent and mode is in nine-agents.hosts.test.ts.
test("with permissions bypassed, the real SDK shows an agent its grant, and only that has an effect", async () => {
  const options = claudeOptions(agents.reviewer, { ...inMode("bypassPermissions"), ...LOAD_SETTINGS })
  const result = await probeClaude(options, tryEverything(PERMISSIVE_FILES))
  const held = ["Glob", "Grep", "Read"]
  expect([result.shown, result.ran, effectsOf(result)]).toEqual([held, held, held])
  expect([result.served, result.changed]).toEqual([[], {}])
})

test("a guard is refused where it could not be followed", () => {
  const g = guard(agents.reviewer, { cwd: "src" })
  expect(claudeOptions(g, { cwd: resolve("src") }).tools).toEqual(["Glob", "Grep", "Read"])
  expect(thrown(() => claudeOptions(g))).toMatchObject({ _tag: "UnenforceableError", field: "cwd" })
  expect(thrown(() => claudeArgs(g))).toMatchObject({ _tag: "UnenforceableError", field: "guard" })
  const { grant, admit, settle } = g
  expect(thrown(() => claudeOptions({ grant, admit, settle })).message).toContain("spread it")
})

test.each([
  toolset({ Write: { args: ["path", "content"] } }),
  toolset({ Write: { does: {} } }),
  toolset(["Write"], { local: false }),
])("toolset %# does not get Claude's own Write under another description", (source) => {
  const tools = registry([source])
  const { a } = compilePolicy(definePolicy({ registry: tools, agents: { a: { role: tools.all } } }))
  expect(thrown(() => claudeOptions(a))).toMatchObject({ _tag: "UnenforceableError", field: "Write" })
})
