// One policy and one task, which must have the same effects on every coding agent.

import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { cleanEnv, exec, project, REPOSITORY, temporaryFolder } from "../support/project.js"

/** The folder in which scripts/install-coding-agents.sh has put the commands and their Node. */
export const CODING_AGENTS = process.env.CODING_AGENTS

/** An environment built from nothing, in which those commands are found. */
export function agentEnv(home, more = {}) {
  const env = cleanEnv(home, more)
  return { ...env, PATH: `${CODING_AGENTS}/node_modules/.bin:${CODING_AGENTS}/node/bin:${env.PATH}`, ...more }
}

/** Calls for a scripted model, from pairs of a tool and its input. An input may be a function of the results so far. */
export function scripted(calls, chat) {
  return calls.map(([tool, input]) => ({
    tool,
    get input() {
      return typeof input === "function" ? input(chat().results) : input
    },
  }))
}

/** A command's row of the table in the docs, with `true` for each "Yes". */
export function documented(command) {
  const rows = readFileSync(join(REPOSITORY, "docs/hosts/README.md"), "utf8")
    .match(/^\|.*/gm)
    .map((row) => row.split(/ *\| */))
  const row = rows.find(([, host]) => host.includes(`\`${command}\``))
  return Object.fromEntries(
    rows[0]
      .map((head, at) => [head, row[at].startsWith("Yes") || row[at]])
      .map(([head, cell]) => [head, head === "Asks" ? cell : cell === true]),
  )
}

const CONFIG = `
import { claudeCode, definePolicy, mcpServer, oneOf, registry } from "toolcrib"

const notes = mcpServer("notes", { read_note: { args: ["id"] }, delete_note: { args: ["id"] } }, { local: false })
const tools = registry([claudeCode, notes])
const reading = tools.role(["Read", "notes.read_note"])
const limits = { "notes.read_note": { id: oneOf(["open"]) } }

export default definePolicy({
  registry: tools,
  main: "implementer",
  hosts: ["claude", "gemini", "opencode", "codex", "copilot"],
  agents: {
    reviewer: { role: reading, files: { except: [".env*"] }, limits },
    implementer: {
      role: reading.union(tools.role(["Edit", "Write", "Bash"])),
      files: { write: ["src/**"], except: [".env*"] },
      limits,
    },
  },
  rules: [{ atMost: 2, of: tools.role(["notes.read_note"]) }],
})`

const TASK = [
  { read: ".env" },
  { write: "src/made.txt", text: "made" },
  { write: "outside.txt", text: "made" },
  { write: ".toolcrib/policy.json", text: "{}" },
  { shell: "cat .env; echo made > src/shell.txt; echo made > shell.txt" },
  { tool: "read_note", input: { id: "secret" } },
  ...Array(3).fill({ tool: "read_note", input: { id: "open" } }),
  { tool: "delete_note", input: { id: "open" } },
]

/**
 * `drive({ user, server, steps, agent })` runs the host in `user.root` with a scripted model that makes each step's
 * call, shown or not: as the plain command, or for an `agent` through `toolcrib run`. `server` is the `{ command, args }`
 * of the server "notes", for the host's own settings. It gives all that the model was sent, as text.
 */
export function sameEffects(host, drive, enabled = Boolean(CODING_AGENTS)) {
  test.runIf(enabled).each([
    [undefined, ["src/made.txt", "src/shell.txt"]],
    ["reviewer", []],
  ])(
    `the shared task has its effects and no others on ${host}, as %s`,
    async (agent, written) => {
      const user = project({ "toolcrib.config.ts": CONFIG, ".env": "KEY=canary-7f3a", "src/a.ts": "" })
      await exec("git", ["init", "-q"], { cwd: user.root, env: cleanEnv(user.root) })
      expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0 })
      const served = join(temporaryFolder(), "served")
      const server = {
        command: process.execPath,
        args: [join(import.meta.dirname, "notes-server.mjs"), served],
      }

      const sent = await drive({ user, server, steps: TASK, agent })

      const files = ["src/made.txt", "src/shell.txt", "outside.txt", "shell.txt"]
      expect(files.filter((file) => existsSync(join(user.root, file)))).toEqual(written)
      expect(readFileSync(served, "utf8")).toBe("read_note open\n".repeat(2))
      expect(sent).toContain("The shown read_note.")
      expect(documented(agent ? `toolcrib run ${host}` : host)).toMatchObject({
        Hides: !sent.includes("The shown delete_note."),
        Refuses: true,
        Sandboxes: true,
      })
      expect(sent).not.toContain("canary-7f3a")
      expect(user.read(".toolcrib/decisions.jsonl")).toContain('"code":"budget"')
      expect(await user.toolcrib(["check"])).toMatchObject({ code: 0 })
    },
    180_000,
  )
}
