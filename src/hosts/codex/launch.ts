import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import type { OutputError } from "../../codegen/outputs.js"
import { readText } from "../../project/files.js"
import { Io } from "../../project/io.js"
import { CannotRunError } from "../../project/project-error.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { type Setting, valueAt } from "../coding/owned-settings.js"
import { readToml, tomlLine, withoutOwnLines } from "../coding/owned-toml.js"
import { enforcing } from "../coding/unenforceable.js"
import type { Launch, Launching } from "../host.js"
import { type Setup, setupOf } from "./app-server.js"
import { refusalOf } from "./arguments.js"
import { assertEnforceable } from "./enforceable.js"
import { objectionTo } from "./objections.js"
import { noticeAtStart } from "./places.js"
import {
  CONFIG_FILE,
  HELD_VARIABLE,
  hooksFor,
  launchHook,
  NO_SERVER,
  START_CHECK,
  switchesFor,
} from "./settings.js"
import { mcpNames, observes } from "./tools.js"

/** The last setting of a key counts. `-c` does not know the newer features. */
function flagsOf(settings: readonly Setting[]): string[] {
  return [...new Map(settings.map((setting) => [String(setting.path), setting])).values()].flatMap(
    (setting) => {
      const [table, feature = ""] = setting.path
      return table === "features"
        ? [setting.value ? "--enable" : "--disable", feature]
        : ["-c", tomlLine(setting)]
    },
  )
}

/** Flags bring a hook of this launch's own, and the trust in it. Nothing is stored. */
export const launch = Effect.fnUntraced(function* ({
  project,
  grant,
  args,
  projectHook,
  privateHook,
}: Launching): Effect.fn.Return<Launch, OutputError> {
  yield* enforcing(project, () => assertEnforceable(grant))
  const refusal = refusalOf(args)
  if (refusal) return yield* Effect.fail(new CannotRunError(refusal))

  const { env } = yield* Io
  const ask = (settings: readonly Setting[]): Effect.Effect<Setup, CannotRunError> =>
    Effect.tryPromise({
      try: () => setupOf(dirname(project.config), env, flagsOf(settings)),
      catch: (cause) => new CannotRunError((cause as Error).message, { cause }),
    })
  const command = launchHook(privateHook())
  const held = [
    ...switchesFor(grant),
    ...Object.entries(hooksFor(grant, command)).map(([event, group]) => ({
      path: ["hooks", event],
      value: [group],
    })),
  ]
  const found = yield* ask(held)
  const trust = found.hooks
    .filter((hook) => hook.command === command)
    .map(({ key, currentHash }) => [key, { enabled: true, trusted_hash: currentHash }])
  const main = projectHook === undefined ? undefined : grant.agent.policy.grants[project.data.main ?? ""]
  const file = join(dirname(project.config), CONFIG_FILE)
  const inProject = main && readToml(file, withoutOwnLines((yield* readText(file)) ?? ""))
  const settings = [
    // A later flag for a table replaces an earlier one for a key in it.
    { path: ["mcp_servers"], value: { ...serversFor(grant, found), [START_CHECK]: NO_SERVER } },
    ...(main ? undoing(main, inProject, found) : []),
    ...held,
    // A session that one of its commands starts has not this hook, and needs the project's.
    { path: ["shell_environment_policy", "set", HELD_VARIABLE], value: "" },
    { path: ["hooks", "state"], value: Object.fromEntries(trust) },
  ]
  const objection = objectionTo(yield* ask(settings), grant, command, env)
  if (objection) return yield* Effect.fail(new CannotRunError(objection))
  // A shared daemon would run hooks in an environment of its own.
  return {
    command: "codex",
    args: ["--no-daemon", ...flagsOf(settings), ...args],
    env: { [HELD_VARIABLE]: "1" },
    notice: noticeAtStart(grant),
  }
})

/** Shows only the granted tools of the person's servers, and none that they have left out themselves. */
function serversFor(grant: CompiledGrant, { config }: Setup): Record<string, object> {
  if (observes(grant)) return {}
  const granted = mcpNames(grant.catalog).granted(grant)
  return Object.fromEntries(
    Object.entries(config.mcp_servers ?? {}).map(([name, { enabled_tools: own }]) => {
      const tools = granted.filter(({ server, tool }) => server === name && (own?.includes(tool) ?? true))
      const readsResources = grant.can("ReadMcpResourceTool") || grant.can("ListMcpResourcesTool")
      return [
        name,
        tools.length > 0 || readsResources
          ? { enabled_tools: tools.map(({ tool }) => tool) }
          : { enabled: false },
      ]
    }),
  )
}

/** The project's files hide tools from `main`. This puts the person's own settings back, first those `inProject`. */
function undoing(main: CompiledGrant, inProject: unknown, { layers }: Setup): Setting[] {
  const own = layers.filter(({ name }) => name.type !== "project" && name.type !== "sessionFlags")
  const configs = [inProject, ...own.map(({ config }) => config)]
  return switchesFor(main)
    .filter(({ standard }) => standard !== undefined)
    .map(({ path, standard }) => ({
      path,
      value: configs.map((config) => valueAt(config, path)).find((value) => value !== undefined) ?? standard,
    }))
}
