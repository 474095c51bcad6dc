// `verify` for a coding agent's command. Each agent starts as by `toolcrib run`, in an empty project and an empty home.

import { execFile } from "node:child_process"
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs"
import { rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { basename, dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import { compiled, type Project } from "../../project/config.js"
import { writeText } from "../../project/files.js"
import { Io } from "../../project/io.js"
import { CannotRunError } from "../../project/project-error.js"
import type { Shell, Verifier } from "../../review/verify.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { ToolcribError, UnenforceableError } from "../../runtime/errors.js"
import { groupBy, without } from "../../runtime/lists.js"
import { printable } from "../../runtime/text.js"
import { OWN_FOLDER } from "../../sinks/project-log.js"
import type { Host, Launch } from "../host.js"
import { type BuiltIns, grantedBuiltIns, holdsBuiltIn } from "./built-ins.js"
import type { Chat } from "./chat-model.js"
import { AGENT_VARIABLE, HOOK_SCRIPT, hookScript } from "./hook-data.js"
import { McpNames } from "./mcp-names.js"
import { HOOKS_FOLDER, privateHook } from "./private-hook.js"
import { staleHostFiles } from "./project-files.js"

const LONGEST_MS = 120_000
/** A sandbox does not pass this variable on. The word is in two parts, as some hosts repeat the command. */
const TRIAL = `printenv ${AGENT_VARIABLE} || printf %s%s sand boxed`
/** An MCP server that lists the tools named by its arguments. */
export const STAND_IN = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line)
  const tools = process.argv.slice(2).map((name) => ({ name, description: name, inputSchema: { type: "object", properties: {} } }))
  const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "stand-in", version: "1" } }
  const result = { initialize: hello, "tools/list": { tools }, ping: {} }[method]
  const answer = result ? { result } : { error: { code: -32601, message: "Method not found" } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }))
})
`

type Env = NonNullable<Launch["env"]>

export interface Trial {
  readonly home: string
  readonly root: string
  /** A stand-in for each registered server, for the host's settings in `home`. */
  readonly servers: Readonly<Record<string, { readonly command: string; readonly args: readonly string[] }>>
  /** A command that the model must run in the host's shell, as its only call. */
  readonly command: string | undefined
  /** Runs the host to its end with these arguments. Its environment holds only `env`, PATH and the folders. */
  run(args: readonly string[], env: Env): Promise<void>
}

/** What is particular to a host. */
export interface Probe {
  readonly title: string
  readonly command: string
  readonly builtIns: BuiltIns
  /** Its name for a server's tool. */
  spell(server: string, tool: string): string
  /** Tools that it cannot hide, and that the hook refuses. */
  readonly visible?: readonly string[]
  /** Sets up the home and a scripted model, and runs one session in which nobody need be asked. */
  session(trial: Trial): Promise<Chat | undefined>
}

/** Fails if the host's command is not installed. */
export const verifierOf = Effect.fnUntraced(function* (
  host: Host,
  probe: Probe,
  project: Project,
): Effect.fn.Return<Verifier, CannotRunError> {
  const io = yield* Io
  const names = new McpNames(host.name, compiled(project.data).catalog, probe.spell)

  const inFolder = <Value>(use: (home: string, root: string, env: Env) => Promise<Value>) =>
    Effect.tryPromise({
      async try() {
        const top = realpathSync(mkdtempSync(join(tmpdir(), "toolcrib-verify-")))
        const [home, root] = [join(top, "home"), join(top, "project")]
        for (const folder of [home, root]) mkdirSync(folder)
        const env = { PATH: io.env.PATH, HOME: home, PWD: root }
        return use(home, root, env).finally(() => rm(top, { recursive: true, maxRetries: 5 }))
      },
      catch: (cause) => (cause instanceof ToolcribError ? cause : new CannotRunError(`${cause}`, { cause })),
    })

  const launchIn = Effect.fnUntraced(function* (root: string, grant: CompiledGrant, args: readonly string[]) {
    const data = { ...project.data, main: grant.name, hosts: [host.name] }
    const copy = { ...project, data, config: join(root, basename(project.config)) }
    for (const { file, text } of yield* staleHostFiles(copy, [host]))
      yield* writeText(file, (yield* text) ?? "")
    const projectHook = join(root, OWN_FOLDER, HOOK_SCRIPT)
    // Nothing is installed in this project.
    yield* writeText(projectHook, hookScript(HOOKS_FOLDER))
    return yield* (host as Required<Host>).launch({
      project: copy,
      grant,
      args,
      projectHook,
      privateHook: (notes) => privateHook({ root, policy: data, notes: { [host.name]: notes } }),
    })
  })

  const session = (grant?: CompiledGrant, command?: string): Effect.Effect<Chat, ToolcribError> =>
    inFolder(async (home, root, base) => {
      const script = join(dirname(home), "stand-in.cjs")
      writeFileSync(script, STAND_IN)
      const servers = [...groupBy(names.tools, ({ server }) => server)].map(([server, tools]) => [
        server,
        { command: process.execPath, args: [script, ...tools.map(({ tool }) => tool)] },
      ])
      let said = ""
      const run: Trial["run"] = async (args, more) => {
        const env = { ...base, ...more, [AGENT_VARIABLE]: grant?.name }
        const launch: Launch = grant
          ? await launchIn(root, grant, args).pipe(
              Effect.mapError((error) => (error.cause instanceof UnenforceableError ? error.cause : error)),
              Effect.provideService(Io, { ...io, cwd: root, env }),
              Effect.runPromise,
            )
          : { command: probe.command, args }
        said = (await output(launch, root, env)).stderr
      }
      const chat = await probe.session({ home, root, servers: Object.fromEntries(servers), command, run })
      if (chat) return chat
      throw new CannotRunError(`${probe.title} did not ask the model. ${printable(said.slice(-500))}`)
    })

  const { stdout } = yield* Effect.mapError(
    inFolder((_, root, env) => output({ command: probe.command, args: ["--version"] }, root, env)),
    (error) => error as CannotRunError,
  )
  const open = yield* Effect.cached(session())
  const known = [...Object.keys(probe.builtIns), ...names.tools.map(({ name }) => name)]
  return {
    title: probe.title,
    version: /\d+(\.\d+)+/.exec(stdout)?.[0] ?? "of an unknown version",
    withoutGrant: Effect.map(open, (chat) => ({ ...chat, builtIns: without(chat.shown, known) })),
    run: Effect.fnUntraced(function* (grant) {
      const sandbox = grant.can("Bash")
        ? grant.restrictionsOn("Bash").find(({ confine }) => confine)
        : undefined
      const lacking = sandbox?.unavailable?.()
      if (sandbox && lacking)
        return yield* Effect.fail(new UnenforceableError(host.name, grant.name, sandbox.field, lacking))
      const sandboxed = sandbox !== undefined
      const tries = sandboxed && grant.decide("Bash", { command: TRIAL }).verdict === "allow"
      const { shown, schemaBytes, results } = yield* session(grant, tries ? TRIAL : undefined)
      const tried: Shell = results.at(-1)?.includes("sandboxed") ? "sandboxed" : "failed"
      const shell: Shell = tries ? tried : sandboxed ? "untried" : "unconfined"
      // Which built-ins a host has depends on its model and settings.
      const offered = [...(yield* open).shown, ...shown]
      const granted = [
        ...grantedBuiltIns(probe.builtIns, grant).filter((name) => offered.includes(name)),
        ...names.granted(grant).map(({ name }) => name),
      ]
      return {
        shown,
        schemaBytes,
        granted,
        refused: without(shown, granted).filter((name) => probe.visible?.includes(name)),
        subagents: [],
        shell: holdsBuiltIn(grant, "Bash") ? shell : undefined,
      }
    }),
  }
})

export function output(launch: Launch, cwd: string, env: Env): Promise<{ stdout: string; stderr: string }> {
  const options = { cwd, env: { ...env, ...launch.env }, timeout: LONGEST_MS, maxBuffer: 2 ** 26 }
  return new Promise((resolve, reject) =>
    execFile(launch.command, launch.args, options, (error, stdout, stderr) =>
      error?.code === "ENOENT"
        ? reject(new CannotRunError(`${launch.command} is not installed, or not on PATH.`))
        : resolve({ stdout, stderr }),
    ).stdin?.end(),
  )
}
