import { type ChildProcess, type ChildProcessWithoutNullStreams, spawnSync } from "node:child_process"
import { constants } from "node:os"
import spawn from "cross-spawn"
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import { Io } from "../../project/io.js"
import { CannotRunError } from "../../project/project-error.js"
import { PROJECT_VARIABLE } from "../../registry/project-variable.js"
import { isRecord } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import {
  type Connection,
  type Ending,
  type LocalServer,
  type Pausable,
  UPSTREAM_VARIABLE,
} from "./connection.js"
import { type Receiver, readMessages, writerTo } from "./message-stream.js"
import { readLog } from "./server-log.js"

/** How long a server has to end after SIGTERM. */
const TERM_MS = 1000
const HAS_GROUPS = process.platform !== "win32"
const FATAL = [
  "SIGINT",
  "SIGTERM",
  "SIGHUP",
  "SIGQUIT",
  "SIGUSR2",
  "SIGALRM",
  "SIGVTALRM",
  "SIGXCPU",
] as const

// No scope is closed when this process exits, and Ctrl-C does not reach another process group.
const running = new Set<ChildProcess>()
process.on("exit", () => {
  for (const child of running) signal(child, "SIGKILL")
})
// Left to themselves, these end Node with no exit event.
for (const name of FATAL.filter((each) => each in constants.signals)) {
  process.on(name, () => {
    if (process.listenerCount(name) === 1) process.exit(128 + constants.signals[name])
  })
}

export interface ProcessOptions {
  readonly receiver: Receiver
  readonly log: (lines: string) => void
  /** How long the server has to end by itself once its input is closed. */
  readonly graceMs: number
  /** Paused while the server is far behind. */
  readonly senders: readonly Pausable[]
}

/** Runs a server until the scope closes. It fails for a command that Node refuses at once. Of any other, `ended` tells. */
export function startServer(
  server: LocalServer,
  options: ProcessOptions,
): Effect.Effect<Connection, CannotRunError, Scope> {
  const start = Io.use(({ env }) =>
    Effect.try({
      try: () => connect(server, env, options),
      catch: (error) => new CannotRunError(`server ${quote(server.name)} ${notStarted(server, error)}`),
    }),
  )
  return Effect.acquireRelease(start, ({ stop }) => Effect.promise(() => stop(options.graceMs)))
}

function connect(
  server: LocalServer,
  inherited: Io["env"],
  { receiver, log, senders }: ProcessOptions,
): Connection & { stop(graceMs: number): Promise<void> } {
  const { name, command, args, env, cwd } = server
  const project = inherited[PROJECT_VARIABLE] ?? cwd
  const child = spawn(command, args, {
    cwd,
    env: { ...inherited, [PROJECT_VARIABLE]: project, ...env, [UPSTREAM_VARIABLE]: name },
    // A process group of its own, since npx and shells do not pass every signal on to their children.
    detached: HAS_GROUPS,
    windowsHide: true,
  }) as ChildProcessWithoutNullStreams
  running.add(child)
  const ended = new Promise<Ending>((resolve) => {
    child.on("error", (error) => resolve({ clean: false, how: notStarted(server, error) }))
    child.on("close", (code, killedBy) => {
      signal(child, "SIGKILL")
      running.delete(child)
      resolve({ clean: code === 0, how: killedBy ? `was ended by ${killedBy}` : `exited with code ${code}` })
    })
  })

  /** The protocol's way: close its input, then after `graceMs` SIGTERM, then SIGKILL. */
  async function stop(graceMs: number): Promise<void> {
    child.stdin.end()
    const term = setTimeout(() => signal(child, "SIGTERM"), graceMs)
    const kill = setTimeout(() => {
      signal(child, "SIGKILL")
      // A process that left the group may still hold these open.
      child.stdout.destroy()
      child.stderr.destroy()
    }, graceMs + TERM_MS)
    await ended
    clearTimeout(term)
    clearTimeout(kill)
  }

  // Each of these means that it is gone or no longer of use, and `ended` tells how.
  child.stdin.on("error", () => stop(TERM_MS))
  child.stdout.on("end", () => stop(TERM_MS))
  child.on("exit", () => stop(TERM_MS))
  readMessages(child.stdout, receiver)
  readLog(child.stderr, log)
  return { send: writerTo(child.stdin, senders), source: child.stdout, ended, stop }
}

function notStarted({ command }: LocalServer, error: unknown): string {
  // A command with a space in it may be a whole command line, with a secret in it.
  const program = quote(command.replace(/\s.*/s, " ..."))
  return `could not be started: ${program} gave ${isRecord(error) ? error.code : error}`
}

function signal(child: ChildProcess, name: NodeJS.Signals): void {
  if (child.pid === undefined) return
  try {
    if (HAS_GROUPS) process.kill(-child.pid, name)
    // On Windows npx runs under cmd.exe, so the whole tree must go. An ended process's id may be another's by now.
    else if (child.exitCode === null && child.signalCode === null)
      spawnSync("taskkill", ["/pid", String(child.pid), "/t", "/f"], { windowsHide: true })
  } catch {
    // Nothing is left of it.
  }
}
