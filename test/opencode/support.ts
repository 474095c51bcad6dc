import { join } from "node:path"
import { onTestFinished } from "vitest"
import { startChatModel } from "../../dist/hosts/coding/chat-model.js"
import { offline } from "../../dist/hosts/opencode/offline.js"
import { agentEnv, scripted } from "../coding/same-effects.js"
import { CLI, cleanEnv, exec, project, temporaryFolder } from "../support/project.js"

export const PROMPT = "the-task"

export const policy = (body) => `
import { claudeCode, commands, definePolicy, mcpServer, oneOf, registry } from "toolcrib"
const notes = mcpServer("notes", { read_note: { args: ["id"] }, delete_note: { args: ["id"] } }, { local: false })
const tools = registry([claudeCode, notes])
const role = (...names) => tools.role(names)
export default definePolicy({ registry: tools, ${body} })`

export async function generated(body, files = {}) {
  const user = project({ "toolcrib.config.ts": policy(body), ...files })
  await exec("git", ["init", "-q"], { cwd: user.root, env: cleanEnv(user.root) })
  const { code, stderr } = await user.toolcrib(["generate"])
  if (code !== 0) throw new Error(stderr)
  return user
}

export const notesServer = (file) => ({
  type: "local",
  command: [process.execPath, join(import.meta.dirname, "../coding/notes-server.mjs"), file],
})

/** A scripted model, and the environment of a user whose own config is `own`. Calls are `[tool, input]`. */
export async function setting(scripts, own = {}, modelName = undefined) {
  const model = await startChatModel(
    Object.fromEntries(
      Object.entries(scripts).map(([key, calls]) => [key, scripted(calls, () => model.chat(key))]),
    ),
  )
  onTestFinished(model.close)
  const home = temporaryFolder()
  const config = { experimental: { continue_loop_on_deny: true }, ...own }
  return { model, env: agentEnv(home, offline(home, model.url, config, modelName)) }
}

/** One session of `opencode run`, or of `toolcrib run opencode <agent>`. */
export async function session(user, calls, { agent, args = [], cwd = ".", own, more, modelName } = {}) {
  const { model, env } = await setting({ [PROMPT]: calls, ...more }, own, modelName)
  const run = ["run", ...args, PROMPT]
  const [program, ...all] = agent
    ? [process.execPath, CLI, "run", "opencode", agent, "--", ...run]
    : ["opencode", ...run]
  const ended = await exec(program, all, { cwd: join(user.root, cwd), env, timeout: 150_000 })
  return { ...ended, ...model.chat(PROMPT), model, sent: JSON.stringify(model.requests) }
}
