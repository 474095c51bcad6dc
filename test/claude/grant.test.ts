import { claudeOptions } from "toolcrib/claude"
import { probeClaude } from "toolcrib/testing"
import { expect, test } from "vitest"
import { effectsOf, PERMISSIVE_FILES, tryEverything } from "../../examples/demo/attempts.js"
import { agents } from "../../generated/agents.js"
import { inMode, LOAD_SETTINGS } from "../support/claude.js"

// Every agent and mode is in nine-agents.hosts.test.ts.
test("with permissions bypassed, the real SDK shows an agent its grant, and only that has an effect", async () => {
  const options = claudeOptions(agents.reviewer, { ...inMode("bypassPermissions"), ...LOAD_SETTINGS })
  const result = await probeClaude(options, tryEverything(PERMISSIVE_FILES))
  const held = ["Glob", "Grep", "Read"]
  expect([result.shown, result.ran, effectsOf(result)]).toEqual([held, held, held])
  expect([result.served, result.changed]).toEqual([[], {}])
})
