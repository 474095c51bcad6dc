import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { setupOf } from "../../src/hosts/codex/app-server.js"
import { scriptCall, startModel } from "../../src/hosts/codex/scripted-model.js"
import { tomlLine } from "../../src/hosts/coding/owned-toml.js"
import { agentEnv } from "../coding/same-effects.js"
import { CLI, exec, temporaryFolder } from "../support/project.js"

export const call = (tool, input) => scriptCall(`await tools.${tool}(${JSON.stringify(input)})`)
export const patch = (...lines) =>
  call("apply_patch", ["*** Begin Patch", ...lines, "*** End Patch"].join("\n"))

/**
 * Runs `codex exec` against a model that makes these calls: plainly, or for an `agent` through `toolcrib run`.
 * `trust` is how far the person has trusted the project: "hooks", "project" or "nothing".
 */
export async function session(user, calls, options = {}) {
  const { agent, servers = {}, args = [], cwd = ".", trust = "hooks", home = temporaryFolder() } = options
  const model = await startModel(calls)
  onTestFinished(model.close)
  const env = agentEnv(home, options.env)
  const settings = [
    ...model.settings,
    ...(options.settings ?? []),
    ...Object.entries(servers).map(([name, server]) => ({
      path: ["mcp_servers", name],
      value: { ...server, required: true },
    })),
    ...(trust === "nothing" ? [] : [{ path: ["projects", user.root, "trust_level"], value: "trusted" }]),
  ]
  mkdirSync(join(home, ".codex/rules"), { recursive: true })
  writeFileSync(join(home, ".codex/rules/own.rules"), options.rules ?? "")
  const save = () => writeFileSync(join(home, ".codex/config.toml"), settings.map(tomlLine).join("\n"))
  save()
  if (trust === "hooks") {
    for (const { key, currentHash } of (await setupOf(user.root, env)).hooks)
      settings.push({ path: ["hooks", "state", key, "trusted_hash"], value: currentHash })
    save()
  }
  const [program, ...first] = agent ? [process.execPath, CLI, "run", "codex", agent, "--"] : ["codex"]
  const ended = await exec(program, [...first, "exec", ...args, "Go on."], { cwd: join(user.root, cwd), env })
  return { ...ended, home, model, results: model.results() }
}
