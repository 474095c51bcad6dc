import { constants } from "node:os"
import { dirname, join } from "node:path"
import spawn from "cross-spawn"
import * as Effect from "effect/Effect"
import { AGENT_VARIABLE, HOOK_SCRIPT } from "../hosts/coding/hook-data.js"
import { privateHook } from "../hosts/coding/private-hook.js"
import type { Host, Launch } from "../hosts/host.js"
import { compiled, loadProject } from "../project/config.js"
import { Io } from "../project/io.js"
import { CannotRunError } from "../project/project-error.js"
import { grantNamed } from "../review/named.js"
import { quote } from "../runtime/text.js"
import { OWN_FOLDER } from "../sinks/project-log.js"
import { mustBeCurrent, staleFiles } from "./generate.js"
import { stderr } from "./output.js"
import type { GlobalOptions, Outcome } from "./run.js"

/** `toolcrib run`. It ends with the host's own exit code. */
export const launchCommand: (
  host: Host,
  agent: string | undefined,
  args: readonly string[],
  options: GlobalOptions,
) => Outcome = Effect.fnUntraced(function* (host, agent, args, { config }) {
  const project = yield* loadProject(config)
  const { data } = project
  const name = agent ?? data.main
  if (name === undefined || !host.launch)
    return yield* Effect.fail(
      new CannotRunError(`the policy has no main. Name an agent: toolcrib run ${host.name} <agent>.`),
    )
  const grant = yield* grantNamed(compiled(data).grants, name)
  const root = dirname(project.config)
  const isHeld = data.hosts?.includes(host.name)
  if (isHeld) yield* mustBeCurrent(yield* staleFiles(project))
  const launch = yield* host.launch({
    project,
    grant,
    args,
    projectHook: isHeld ? join(root, OWN_FOLDER, HOOK_SCRIPT) : undefined,
    privateHook: (notes) => privateHook({ root, policy: data, notes: { [host.name]: notes } }),
  })
  const err = yield* stderr
  if (launch.notice) err.say(err.hanging("", launch.notice))
  return yield* run(launch, root, { ...(yield* Io).env, PWD: root, ...launch.env, [AGENT_VARIABLE]: name })
})

function run({ command, args }: Launch, cwd: string, env: Io["env"]): Effect.Effect<number, CannotRunError> {
  return Effect.callback((resume) => {
    const child = spawn(command, args, { cwd, env, stdio: "inherit" })
    // The terminal sends Ctrl-C to the host too, which decides what it means.
    const handlers = Object.entries({
      SIGINT: () => {},
      SIGTERM: () => child.kill("SIGTERM"),
      SIGHUP: () => child.kill("SIGHUP"),
    })
    for (const [signal, handler] of handlers) process.on(signal, handler)
    const end = (outcome: Effect.Effect<number, CannotRunError>): void => {
      for (const [signal, handler] of handlers) process.off(signal, handler)
      resume(outcome)
    }
    child.on("error", (error: NodeJS.ErrnoException) =>
      end(
        Effect.fail(
          new CannotRunError(
            `cannot start ${quote(command)}: ${error.code === "ENOENT" ? "it is not installed, or not on PATH" : error.message}.`,
          ),
        ),
      ),
    )
    child.on("exit", (code, signal) =>
      end(Effect.succeed(code ?? 128 + constants.signals[signal ?? "SIGKILL"])),
    )
  })
}
