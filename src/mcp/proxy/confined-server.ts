import { realpathSync, statSync } from "node:fs"
import { delimiter, resolve } from "node:path"
import { confinementOf, termsOf } from "../../limits/sandbox.js"
import { missingFor } from "../../limits/shell/sandbox-needs.js"
import { PROJECT_VARIABLE } from "../../registry/project-variable.js"
import { UnenforceableError } from "../../runtime/errors.js"
import type { HostGuard } from "../../runtime/guard.js"
import { idOf } from "../../runtime/names.js"
import { launcherFor } from "../../sandbox/confine.js"
import { shellWords } from "../../sandbox/quoting.js"
import { type LocalServer, UPSTREAM_VARIABLE } from "../transport/connection.js"

/** The same server within its agent's sandbox, if the agent has one and the server touches this machine's files. */
export async function confinedServer(
  guard: HostGuard,
  server: LocalServer,
  path = "",
): Promise<LocalServer | undefined> {
  const grant = guard.grant()
  const confinement = confinementOf(grant.agent.data, grant.agent.policy.data.protected)
  // Whatever an open server comes to offer, it is as its source says.
  const { catalog } = grant
  const open = catalog.openSourceOf(idOf(server.name, "*"))
  const tools = catalog.tools.filter(({ source }) => source.server === server.name)
  const isLocal = (open ? [open] : tools.map(({ source }) => source)).some(({ local }) => local !== false)
  if (!confinement || !isLocal || guard.mode === "observe") return undefined
  const missing = missingFor(confinement.sandbox)
  if (missing) throw new UnenforceableError("toolcrib proxy", grant.name, "sandbox", missing)

  const { sandbox } = confinement
  const terms = termsOf(confinement, grant.agent.policy.data, server.cwd)
  const own = [
    ...Object.keys(server.env).filter((name) => /^[a-z_]\w*$/i.test(name)),
    PROJECT_VARIABLE,
    UPSTREAM_VARIABLE,
  ]
  const [command, ...args] = await launcherFor({
    ...terms,
    sandbox: { ...sandbox, env: [...sandbox.env, ...own] },
    programs: programsOf(server, server.env.PATH ?? path),
    isJudged: tools.every(({ id, does }) => !does.shell || !grant.can(id)),
  })
  return { ...server, command, args: [...args, `exec ${shellWords([server.command, ...server.args])}`] }
}

/** Its command, the script that it is given first, and the packages that either comes with or that npx would find. */
function programsOf({ command, args: [script = ""], cwd }: LocalServer, path: string): string[] {
  const folders = command.includes("/") ? [""] : path.split(delimiter)
  const isFile = (file: string): boolean => statSync(file, { throwIfNoEntry: false })?.isFile() === true
  const program = folders.map((folder) => resolve(cwd, folder, command)).find(isFile)
  const files = [
    program,
    /\.([cm]?[jt]s|py|rb|sh|jar)$/.test(script) ? resolve(cwd, script) : undefined,
  ].flatMap((file) => (file && isFile(file) ? [file, realpathSync(file)] : []))
  return [...files.map((file) => file.replace(/(?<=\/node_modules)\/.*/s, "")), resolve(cwd, "node_modules")]
}
