// What in a person's own setup would leave a session of Codex weaker than the policy.

import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { quote } from "../../runtime/text.js"
import type { ListedHook, Setup } from "./app-server.js"
import { isRewritten, noiseOfShell } from "./noisy-shell.js"
import { hooksFor, PROJECT_HOOK } from "./settings.js"
import { isSandboxed, mcpNames, namespaceOf, observes } from "./tools.js"

/** The first that is known to block a call whose hook fails. */
const OLDEST = "0.177"
const OR_EXTERNAL = 'or give the agent sandbox: "external".'

export const RIVAL_HOOK =
  "could take a command out of its sandbox, as Codex runs the rewrite of the hook that ends last"
export const RIVAL_HINT = `Give it a matcher for other tools, make it async, ${OR_EXTERNAL}`

/** Could this PreToolUse hook rewrite a command? */
export function seesCommands({ matcher, async }: Pick<ListedHook, "matcher" | "async">): boolean {
  try {
    return !async && new RegExp(matcher ?? "").test("Bash")
  } catch {
    // As "*", which is every tool.
    return true
  }
}

/** Why the session must not start, if it must not. `command` is that of toolcrib's hook. */
export function objectionTo(
  setup: Setup,
  grant: CompiledGrant,
  command: string,
  env: NodeJS.ProcessEnv,
): string | undefined {
  const { version, hooks, config } = setup
  if (version.localeCompare(OLDEST, "en", { numeric: true }) < 0)
    return `Codex ${version} may run a call whose hook has failed. Update it to ${OLDEST} or later.`
  const running = hooks.filter(
    ({ enabled, trustStatus }) => enabled && ["trusted", "managed"].includes(trustStatus),
  )
  const runs = (event: string): boolean =>
    running.some((hook) => hook.command === command && hook.eventName.toLowerCase() === event.toLowerCase())
  if (!Object.keys(hooksFor(grant, command)).every(runs))
    return hooks.some((hook) => hook.command === command)
      ? "Codex would skip the hooks that enforce the policy. Start codex in a terminal and trust them, or use toolcrib run codex."
      : "Codex does not load the hooks that enforce the policy. Run toolcrib check, and see whether an administrator has turned hooks off."
  if (observes(grant)) return undefined

  const servers = Object.keys(config.mcp_servers ?? {}).filter(
    (name) => config.mcp_servers?.[name]?.enabled !== false,
  )
  for (const { server, name } of mcpNames(grant.catalog).granted(grant)) {
    const other = servers.find(
      (each) => each !== server && name.startsWith(`${namespaceOf(each).replace(/_+$/, "")}__`),
    )
    if (other)
      return `Codex could give a tool of the server ${quote(other)} the name of one of ${quote(server)}. Rename it.`
  }
  const noise = grant.tools.some((tool) => isRewritten(grant, tool)) ? noiseOfShell(env) : undefined
  if (noise || !isSandboxed(grant)) return noise

  const own: unknown[] = [command, PROJECT_HOOK]
  const rival = running.find(
    (hook) => hook.eventName === "preToolUse" && !own.includes(hook.command) && seesCommands(hook),
  )
  if (rival) return `the hook ${quote(rival.key)} ${RIVAL_HOOK}. ${RIVAL_HINT}`
  if (config.default_permissions?.startsWith(":") === false)
    return `the agent's sandbox would not keep the denials of the permission profile ${quote(config.default_permissions)}. Move them to files.except, ${OR_EXTERNAL}`
  return undefined
}
