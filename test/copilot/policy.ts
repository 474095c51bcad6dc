import { mkdirSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { project } from "../support/project.js"

export const TEAM = `{
  lead: {
    role: tools.role(["Read", "Grep", "Glob", "Edit", "Agent", "notes.read_note"]),
    files: { write: ["src/**"], except: [".env*"] },
    subagents: ["writer"],
  },
  writer: {
    role: tools.role(["Edit", "Write", "Agent", "notes.read_note"]),
    files: { write: ["docs/**"], except: [".env*"] },
  },
}`

/** `fields` come last, and so replace the others. */
export function config(agents = TEAM, fields = "", sources = "") {
  return `
import { claudeCode, definePolicy, domains, mcpServer, registry } from "toolcrib"

const notes = mcpServer("notes", { read_note: {}, delete_note: {} }, { local: false })
const tools = registry([claudeCode, notes, ${sources}])
export default definePolicy({ registry: tools, agents: ${agents}, ...{ main: "lead", hosts: ["copilot"] }, ${fields} })`
}

export async function generated(text = config(), files = {}) {
  const user = project({ "toolcrib.config.ts": text, ".env": "KEY=canary-7f3a", "src/a.ts": "KEY", ...files })
  mkdirSync(join(user.root, "docs"), { recursive: true })
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0 })
  return user
}

export const patch = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n")
