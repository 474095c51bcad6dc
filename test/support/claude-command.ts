// Runs the real `claude` command, the one that ships with the SDK, against a scripted model.

import { execFileSync } from "node:child_process"
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, join } from "node:path"
import { onTestFinished } from "vitest"
import { Conversation } from "../../dist/hosts/claude/probe/conversation.js"
import { startScriptedModel } from "../../dist/hosts/claude/probe/scripted-model.js"
import { Workspace } from "../../dist/hosts/claude/probe/workspace.js"
import { CLI, exec, project } from "./project.js"

const PACKAGE = `@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/package.json`
export const CLAUDE = join(dirname(createRequire(import.meta.url).resolve(PACKAGE)), "claude")
const NOBODY = 65534

/** A config whose policy has these parts, as code, beside its registry. `r` makes a role. */
export const claudeConfig = (parts) => `
import { claudeCode, commands, definePolicy, mcpServer, oneOf, registry } from "toolcrib"
const notes = mcpServer("notes", { read_note: { args: ["id"] }, delete_note: { args: ["id"] } }, { local: false })
const tools = registry([claudeCode, notes])
const r = (...ids) => tools.role(ids)
export default definePolicy({ registry: tools, hosts: ["claude"], ${parts} })`

export const agentFile = (name, keys = "", body = "Do it.") =>
  `---\nname: ${name}\ndescription: d\n${keys && `${keys}\n`}---\n${body}\n`

/** A project with such a config, after `generate`, and its `claude`. */
export async function heldProject(parts, files = {}) {
  const user = project({ "toolcrib.config.ts": claudeConfig(parts), ...files })
  const { code, stderr } = await user.toolcrib(["generate"])
  if (code !== 0) throw new Error(stderr)
  return { ...user, ...claudeIn(user) }
}

/** The command as one person has it, with a home that lasts for the test and has trusted the project. */
export function claudeIn({ root, read }) {
  const workspace = new Workspace()
  onTestFinished(() => workspace.remove())
  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: ["dummy"], rejected: [] },
    projects: { [root]: { hasTrustDialogAccepted: true } },
  }
  workspace.fill({ "~/.claude/.claude.json": JSON.stringify(state) })
  const bin = join(workspace.root, "bin")
  mkdirSync(bin)
  symlinkSync(CLAUDE, join(bin, "claude"))

  /** Gives `use` the prompt and the environment of a model that makes these calls. */
  async function scripted(calls, use) {
    const conversation = new Conversation(calls)
    const model = await startScriptedModel(conversation, root)
    const env = workspace.environment(model.url)
    try {
      const more = await use(`Follow the script. ${conversation.marker}`, {
        ...env,
        PATH: `${bin}:${env.PATH}`,
      })
      return { ...conversation.report(), ...more }
    } finally {
      model.close()
    }
  }

  return {
    scripted,
    home: workspace.home,
    /** Replaces the person's own settings. */
    userSettings: (settings) =>
      writeFileSync(join(workspace.home, ".claude/settings.json"), JSON.stringify(settings)),
    /** The project's log, as "agent tool code". */
    logged: () =>
      read(".toolcrib/decisions.jsonl")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .map(({ agent, tool, code }) => `${agent} ${tool} ${code}`),
    /** `claude -p`, or with `agent`, through `toolcrib run`. It gives what `probeClaude` does of a conversation. */
    claude: (calls, { args = [], agent, before = "", cwd = ".", env: more = {} } = {}) =>
      scripted(calls, (prompt, env) => {
        // Claude refuses to skip permissions as root.
        const asNobody = args.includes("--dangerously-skip-permissions") && process.getuid() === 0
        if (asNobody) execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, root, workspace.root])
        const [program, ...first] = agent ? [process.execPath, CLI, "run", "claude", agent, "--"] : [CLAUDE]
        return exec(program, [...first, "-p", before + prompt, ...args], {
          cwd: join(root, cwd),
          env: { ...env, ...more },
          timeout: 100_000,
          ...(asNobody && { uid: NOBODY, gid: NOBODY }),
        })
      }),
  }
}
