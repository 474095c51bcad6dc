import { writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { pathToFileURL } from "node:url"
import * as Effect from "effect/Effect"
import type { OutputError } from "../../codegen/outputs.js"
import { Io } from "../../project/io.js"
import { CannotRunError, type ProjectError } from "../../project/project-error.js"
import { UnenforceableError } from "../../runtime/errors.js"
import { mayNeedApproval } from "../../runtime/needs.js"
import { quote } from "../../runtime/text.js"
import { type Setting, withSettings } from "../coding/owned-settings.js"
import type { Launch, Launching } from "../host.js"
import { locks, mustTellApart, pluginScript } from "./project-files.js"
import { APPROVES_ALL, HOST } from "./tools.js"

const CONFIG_VARIABLE = "OPENCODE_CONFIG_CONTENT"
/** Without plugins, or in a process that was started without this one. */
const LIFTING = /^--(pure|attach|dir)(=|$)/

/** Writes the plugin beside a private hook, and gives the setting that loads it. */
function privatePlugin(hook: string): Setting {
  const file = join(dirname(hook), "plugin.mjs")
  writeFileSync(file, pluginScript(hook))
  return { path: ["plugin"], value: pathToFileURL(file).href, item: true }
}

export const launch = Effect.fnUntraced(function* ({
  project,
  grant,
  args,
  projectHook,
  privateHook,
}: Launching): Effect.fn.Return<Launch, OutputError | UnenforceableError> {
  const { env } = yield* Io
  const skipping = ["OPENCODE_PURE", ...(projectHook ? ["OPENCODE_DISABLE_PROJECT_CONFIG"] : [])]
  const lifting =
    args.find((arg) => LIFTING.test(arg) || (arg === "attach" && args[0] !== "run")) ??
    skipping.find((name) => /^(1|true|yes|on|y)$/i.test(env[name] ?? ""))
  if (lifting)
    return yield* Effect.fail(
      new CannotRunError(
        `with ${quote(lifting)}, opencode would run without toolcrib's plugin. Leave it out.`,
      ),
    )
  const { tree } = grant.agent
  const approving = project.data.mode !== "observe" && args.find((arg) => APPROVES_ALL.test(arg))
  const asking = tree
    .flatMap((name) => grant.relative(name) ?? [])
    .find((member) => member.tools.some((tool) => mayNeedApproval(member, tool)))
  if (approving && asking)
    return yield* Effect.fail(
      new UnenforceableError(HOST, asking.name, "confirm", `${approving} approves every call. Leave it out.`),
    )
  yield* mustTellApart(project, tree)

  const settings = [...locks(project.data, true), ...(projectHook ? [] : [privatePlugin(privateHook())])]
  const { text } = yield* Effect.try({
    try: () => withSettings(CONFIG_VARIABLE, env[CONFIG_VARIABLE], settings, []),
    catch: (error) => error as ProjectError,
  })
  return { command: HOST, args, env: { [CONFIG_VARIABLE]: text } }
})
