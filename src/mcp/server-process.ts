import { type ChildProcess, spawnSync } from "node:child_process"
import { constants } from "node:os"
import type { Readable, Writable } from "node:stream"
import spawn from "cross-spawn"
import { CannotRunError } from "../project/project-error.js"
import { quote } from "../runtime/text.js"
import { type LocalServer, UPSTREAM_VARIABLE } from "./upstream.js"

/** How long a server has to end after SIGTERM. */
const TERM_MS = 1000
const HAS_GROUPS = process.platform !== "win32"

const running = new Set<ChildProcess>()
process.on("exit", () => {
  for (const child of running) signal(child, "SIGKILL")
})
// Left to themselves, these end Node with no exit event.
for (const name of HAS_GROUPS ? (["SIGQUIT", "SIGUSR2", "SIGALRM", "SIGVTALRM", "SIGXCPU"] as const) : []) {
  process.on(name, () => {
    if (process.listenerCount(name) === 1) process.exit(128 + constants.signals[name])
  })
}

/** How a server ended. */
export interface Ending {
  readonly clean: boolean
  /** Follows the server's name. */
  readonly how: string
}

/** A server in a process group of its own, since npx and shells do not pass every signal on to their children. */
export class ServerProcess {
  readonly input: Writable
  readonly output: Readable
  readonly stderr: Readable
  readonly ended: Promise<Ending>
  readonly #child: ChildProcess

  /** Throws a `CannotRunError` for a command that Node refuses at once. For any other, `ended` tells. */
  constructor(server: LocalServer) {
    const child = start(server)
    running.add(child)
    this.#child = child
    this.input = child.stdin as Writable
    this.output = child.stdout as Readable
    this.stderr = child.stderr as Readable
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => resolve({ clean: false, how: notStarted(server, error) }))
      child.on("close", (code, killedBy) => {
        signal(child, "SIGKILL")
        running.delete(child)
        resolve({
          clean: code === 0,
          how: killedBy ? `was ended by ${killedBy}` : `exited with code ${code}`,
        })
      })
    })
    // Each of these means that it is gone or no longer of use, and `ended` tells how.
    const stop = (): void => void this.stop(TERM_MS)
    this.input.on("error", stop)
    this.output.on("end", stop)
    child.on("exit", stop)
  }

  /** The protocol's way: close its input, then after `graceMs` SIGTERM, then SIGKILL. */
  async stop(graceMs: number): Promise<void> {
    this.input.end()
    const term = setTimeout(() => signal(this.#child, "SIGTERM"), graceMs)
    const kill = setTimeout(() => {
      signal(this.#child, "SIGKILL")
      // A process that left the group may still hold these open.
      this.output.destroy()
      this.stderr.destroy()
    }, graceMs + TERM_MS)
    await this.ended
    clearTimeout(term)
    clearTimeout(kill)
  }
}

function start(server: LocalServer): ChildProcess {
  const { name, command, args, env, cwd } = server
  try {
    return spawn(command, args, {
      cwd,
      // Claude Code tells each server where it was started.
      env: { CLAUDE_PROJECT_DIR: cwd, ...process.env, ...env, [UPSTREAM_VARIABLE]: name },
      stdio: "pipe",
      detached: HAS_GROUPS,
      windowsHide: true,
    })
  } catch (error) {
    throw new CannotRunError(`server ${quote(name)} ${notStarted(server, error as Error)}`)
  }
}

function notStarted({ command }: LocalServer, { code }: NodeJS.ErrnoException): string {
  // A command with a space in it may be a whole command line, with a secret in it.
  return `could not be started: ${quote(command.replace(/\s.*/s, " ..."))} gave ${code}`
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
