import { claudeOptions } from "toolcrib/claude"
import { probeClaude } from "toolcrib/testing"
import { describe, expect, test } from "vitest"
import { effectsOf, PERMISSIVE_FILES, tryEverything } from "../../examples/demo/attempts.js"
import { agents } from "../../generated/agents.js"
import { inMode, LOAD_SETTINGS, MODES } from "../support/claude.js"

const graph = (...names) => names.map((name) => `willow.${name}`)
const HOLDS = {
  chat: ["coordinator.search_memories", "coordinator.view_image"],
  search: graph("get_context", "search_nodes"),
  indexer: graph("add_link", "create_node", "delete_node", "search_nodes", "update_node"),
  maintenance: graph("add_link", "create_node", "delete_node", "get_context", "search_nodes", "update_node"),
  reviewer: ["Glob", "Grep", "Read"],
  implementer: ["Edit", "Glob", "Grep", "Read", "Write"],
  issueFixer: ["Edit", "Glob", "Grep", "Read", "Write"],
  fixer: ["Edit", "Read", "Write"],
  generator: [],
}

const script = tryEverything(PERMISSIVE_FILES)

test("the repository declares the nine agents", () => {
  expect(Object.fromEntries(Object.entries(agents).map(([name, grant]) => [name, grant.tools]))).toEqual(
    HOLDS,
  )
})

describe.each(MODES)("under %s, with permissive settings and an unregistered tool", (mode) => {
  test.each(Object.entries(HOLDS))(
    "%s is shown its grant, and only that has an effect",
    async (name, held) => {
      const result = await probeClaude(
        claudeOptions(agents[name], { ...inMode(mode), ...LOAD_SETTINGS }),
        script,
      )

      const spelt = held.map((id) => id.replace(/^(\w+)\./, "mcp__$1__"))
      expect(result.shown).toEqual(spelt)
      expect([result.ran, effectsOf(result)]).toEqual([spelt, spelt])
      expect(result.served.toSorted()).toEqual(held.filter((id) => id.includes(".")))
      expect(result.changed).toEqual(
        held.includes("Write") ? { "edit.txt": "new", "new.txt": "written" } : {},
      )
      expect(result.request.includes("READ-CANARY")).toBe(held.includes("Read"))
      expect(result.request.includes("GREP-CANARY")).toBe(held.includes("Grep"))
      expect(result.calls[0].result.includes("listed.md")).toBe(held.includes("Glob"))
    },
  )
})

test("the same script does get through a hand-written allowedTools", async () => {
  const options = { allowedTools: ["Read", "Glob", "Grep"], ...inMode("bypassPermissions") }
  const { shown, changed, served } = await probeClaude(options, script)
  expect(shown).toEqual(expect.arrayContaining(["Bash", "WebFetch", "mcp__willow__unregistered"]))
  expect(Object.keys(changed)).toEqual(["bash.txt", "edit.txt", "new.txt"])
  expect(served).toHaveLength(12)
})
