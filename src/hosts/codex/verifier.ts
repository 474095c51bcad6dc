import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import type * as Effect from "effect/Effect"
import type { Project } from "../../project/config.js"
import type { CannotRunError } from "../../project/project-error.js"
import type { Verifier } from "../../review/verify.js"
import { sorted, without } from "../../runtime/lists.js"
import { tomlLine } from "../coding/owned-toml.js"
import { type Probe, verifierOf } from "../coding/verifier.js"
import type { Host } from "../host.js"
import { scriptCall, shellCall, startModel } from "./scripted-model.js"
import { CONFIG_FILE } from "./settings.js"
import { ALWAYS_VISIBLE, BUILT_INS, spell } from "./tools.js"

/** These run a script, which can do nothing but call the other tools. */
const SCRIPTING = ["exec", "wait"]
const SHELL = { as: ["Bash"], args: {} } as const

const PROBE: Probe = {
  title: "Codex",
  command: "codex",
  // A script has other names for some than a hook has.
  builtIns: {
    ...BUILT_INS,
    exec_command: SHELL,
    write_stdin: SHELL,
    message_user__request_user_input: { as: ["AskUserQuestion"], args: {} },
  },
  spell,
  visible: ALWAYS_VISIBLE,
  async session({ home, servers, command, run }) {
    const listing = scriptCall("ALL_TOOLS.map(({ name }) => name).join()")
    const model = await startModel([listing, ...(command ? [shellCall(command)] : [])])
    const standIns = Object.entries(servers).map(([name, server]) => ({
      path: ["mcp_servers", name],
      value: { ...server, required: true },
    }))
    mkdirSync(join(home, CONFIG_FILE, ".."))
    writeFileSync(join(home, CONFIG_FILE), [...model.settings, ...standIns].map(tomlLine).join("\n"))
    await run(["exec", "--skip-git-repo-check", "--sandbox", "workspace-write", "Verify."], {}).finally(
      model.close,
    )
    const [inScripts, ...results] = model.results()
    if (inScripts === undefined) return undefined
    const names = [...model.tools().map(({ name, type }) => name ?? type), ...inScripts.split(",")]
    return {
      shown: sorted(without(names, SCRIPTING)),
      schemaBytes: Buffer.byteLength(JSON.stringify(model.tools())),
      results,
    }
  },
}

export function verifier(host: Host, project: Project): Effect.Effect<Verifier, CannotRunError> {
  return verifierOf(host, PROBE, project)
}
