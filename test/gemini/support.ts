import { spawn } from "node:child_process"
import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { createInterface } from "node:readline"
import { onTestFinished } from "vitest"
import { OFFLINE, startModel } from "../../src/hosts/gemini/scripted-model.js"
import { agentEnv, scripted } from "../coding/same-effects.js"
import { CLI, exec, project, temporaryFolder } from "../support/project.js"

export const config = (top = 'main: "lead", hosts: ["gemini"],') => `
import { claudeCode, commands, definePolicy, domains, mcpServer, oneOf, registry } from "toolcrib"
const notes = mcpServer("notes", { read_note: { args: ["id"] }, delete_note: { args: ["id"] } }, { local: false })
const tools = registry([claudeCode, notes])
export default definePolicy({
  registry: tools, ${top}
  agents: {
    lead: {
      role: tools.role(["Read", "Write", "Edit", "Grep", "Glob", "Bash", "Agent", "notes.read_note"]),
      files: { write: ["src/**"], except: ["secret.txt"] },
      limits: { "notes.read_note": { id: oneOf(["open"]) } },
      subagents: ["reader"],
    },
    reader: { role: tools.role(["Read", "Write", "notes.read_note"]), files: { except: ["secret.txt"] }, confirm: tools.role(["Write"]) },
    plain: { role: tools.role(["Read", "Write", "notes.delete_note"]) },
    tester: {
      role: tools.role(["Bash", "WebFetch", "WebSearch"]),
      limits: { Bash: { command: commands(["npm test"]) }, WebFetch: { url: domains(["docs.example.com"]) } },
    },
  },
  rules: [{ until: tools.role(["Bash"]), deny: tools.role(["WebSearch"]) }],
})`

export async function generated(top, files = {}) {
  const user = project({
    "toolcrib.config.ts": config(top),
    "secret.txt": "canary",
    "src/a.ts": "plain",
    ...files,
  })
  const { code, stderr } = await user.toolcrib(["generate"])
  if (code !== 0) throw new Error(stderr)
  return user
}

/** A home and a scripted model for one session. `calls` are pairs of a tool and its input. */
export async function prepared(
  user,
  calls,
  { settings, home: files, env, folder: home = temporaryFolder() } = {},
) {
  const model = await startModel(scripted(calls, () => model.chat()))
  onTestFinished(model.close)
  const all = {
    ".gemini/settings.json": JSON.stringify({ ...OFFLINE, ...settings }),
    ".gemini/trustedFolders.json": JSON.stringify({ [user.root]: "TRUST_FOLDER" }),
    ...files,
  }
  for (const [name, text] of Object.entries(all)) {
    mkdirSync(dirname(join(home, name)), { recursive: true })
    writeFileSync(join(home, name), text)
  }
  return { model, env: agentEnv(home, { ...model.env, ...env }) }
}

/** Sends one prompt as an editor does, and approves whatever Gemini asks. Gives the text that it showed. */
export async function acpSession(user, calls, options) {
  const { env } = await prepared(user, calls, options)
  const gemini = spawn("gemini", ["--acp", "--yolo"], {
    cwd: user.root,
    env,
    stdio: ["pipe", "pipe", "ignore"],
  })
  onTestFinished(() => gemini.kill())
  const send = (message) => gemini.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
  let shown = ""
  send({ id: "start", method: "initialize", params: { protocolVersion: 1, clientCapabilities: {} } })
  for await (const line of createInterface(gemini.stdout)) {
    const { id, method, params, result, error } = JSON.parse(line)
    if (error) throw new Error(line)
    if (method === "session/update") shown += params.update.content?.text ?? ""
    else if (method) send({ id, result: { outcome: { outcome: "selected", optionId: "proceed_once" } } })
    else if (id === "start")
      send({ id: "new", method: "session/new", params: { cwd: user.root, mcpServers: [] } })
    else if (id === "new") {
      const prompt = [{ type: "text", text: "Go" }]
      send({ id: "prompt", method: "session/prompt", params: { sessionId: result.sessionId, prompt } })
    } else return shown
  }
  throw new Error("Gemini ended without an answer")
}

/** Runs the plain command, or an `agent` by `toolcrib run`. */
export async function session(user, calls, { agent, args = [], cwd = ".", ...more } = {}) {
  const { model, env } = await prepared(user, calls, more)
  const [program, ...start] = agent ? [process.execPath, CLI, "run", "gemini", agent, "--"] : ["gemini"]
  const ended = await exec(program, [...start, ...args, "-p", "Go"], { cwd: join(user.root, cwd), env })
  if (ended.code !== 0) throw new Error(ended.stderr)
  return { ...model.chat(), sent: JSON.stringify(model.requests), said: ended.stdout + ended.stderr }
}
