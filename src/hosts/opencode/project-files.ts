import { dirname, join, parse } from "node:path"
import * as Effect from "effect/Effect"
import type { OutputError } from "../../codegen/outputs.js"
import { compiled, type Project } from "../../project/config.js"
import { attempt, entriesOf } from "../../project/files.js"
import { ProjectError } from "../../project/project-error.js"
import type { PolicyData } from "../../runtime/policy-data.js"
import { quote } from "../../runtime/text.js"
import { OWN_FOLDER } from "../../sinks/project-log.js"
import { GENERATED, HOOK_SCRIPT } from "../coding/hook-data.js"
import type { Setting } from "../coding/owned-settings.js"
import type { HostFiles } from "../coding/project-files.js"
import { enforcing } from "../coding/unenforceable.js"
import { DEFAULT_AGENT, LOCK } from "./config.js"
import { BUILT_INS, HOST, mcpNames } from "./tools.js"

const FOLDER = ".opencode"

/** The module that opencode loads. `hook` is the hook's script, from that module. */
export function pluginScript(hook: string): string {
  return `// ${GENERATED}
import { createRequire } from "node:module"
import { dirname } from "node:path"

export const toolcrib = async (input) => {
  try {
    const require = createRequire(import.meta.url)
    const hook = require.resolve(${JSON.stringify(hook)})
    return require(hook).load("${HOST}").plugin(dirname(hook), input)
  } catch (error) {
    const refuse = async () => {
      throw new Error(\`toolcrib's plugin did not load. Run npm install, then toolcrib generate. \${error.message}\`)
    }
    return { "chat.params": refuse, "tool.execute.before": refuse }
  }
}
`
}

/** What leaves each held agent without tools until the plugin has loaded. An agent's own rules come after all others. */
export function locks({ agents, mode }: PolicyData, holdsSession: boolean): Setting[] {
  if (mode === "observe") return []
  const held = new Set([...(holdsSession ? [DEFAULT_AGENT] : []), ...Object.keys(agents)])
  return [...(holdsSession ? [[]] : []), ...[...held].map((name) => ["agent", name])].map((path) => ({
    path: [...path, "permission", LOCK],
    value: "deny",
  }))
}

/** Fails if opencode could take another tool for one that these agents hold. */
export const mustTellApart = Effect.fnUntraced(function* (
  project: Project,
  agents: readonly string[],
): Effect.fn.Return<void, OutputError> {
  if (project.data.mode === "observe") return
  const { catalog, grants } = compiled(project.data)
  const names = mcpNames(catalog)
  const held = yield* enforcing(project, () =>
    agents.flatMap((name) => (grants[name] ? names.granted(grants[name]) : [])),
  )
  const taken = [...Object.keys(BUILT_INS), ...held.map(({ name }) => name)]
  const folders = ["tool", "tools"].map((name) => join(dirname(project.config), FOLDER, name))
  const files = yield* attempt(`read ${FOLDER}`, () =>
    folders.flatMap((folder) => entriesOf(folder).map(({ name }) => join(folder, name))),
  )
  // A file's default export is the tool of its name, and any other export that name with a suffix.
  const findings = files.flatMap((file) => {
    const { name, ext } = parse(file)
    const tool = /^\.[jt]s$/.test(ext) && taken.find((each) => `${each}_`.startsWith(`${name}_`))
    const message = `a tool in this file could take the place of ${quote(tool)}, and be judged as that`
    return tool ? { file, message, hint: "Rename the file." } : []
  })
  if (findings.length > 0) yield* Effect.fail(new ProjectError(findings))
})

export function projectFiles(project: Project): Effect.Effect<HostFiles, OutputError> {
  const { data } = project
  const settings = locks(data, data.main !== undefined)
  // opencode writes this into a config that lacks it.
  const schema = { path: ["$schema"], value: "https://opencode.ai/config.json" }
  return Effect.as(mustTellApart(project, Object.keys(data.agents)), {
    files: { [`${FOLDER}/plugins/toolcrib.js`]: pluginScript(`../../${OWN_FOLDER}/${HOOK_SCRIPT}`) },
    // opencode reads this file after those at the top of the project.
    settings: { [`${FOLDER}/opencode.json`]: settings.length > 0 ? [schema, ...settings] : [] },
  })
}
