import { type ChildProcess, spawn } from "node:child_process"
import type { Socket } from "node:net"
import { fileURLToPath } from "node:url"
import { missingFor, programAt } from "../limits/shell/sandbox-needs.js"
import { launcherScript } from "./launcher.js"
import { newId, privateFolder, writeScript } from "./private-folder.js"
import { shellWords } from "./quoting.js"
import type { Terms } from "./terms.js"

// From the command's bundle too, which is in a folder beside this one.
export const SUPERVISOR = fileURLToPath(new URL("../sandbox/supervisor.js", import.meta.url))
const FOR_SUPERVISOR = /^(PATH|HOME|XDG_CONFIG_HOME|(https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i

/** A program and its first arguments, which run the command line after them in a sandbox. */
export type Launcher = readonly [string, ...string[]]

interface Supervisor {
  readonly child: ChildProcess
  readonly port: Promise<number>
}

/** By their domains, since sandbox-runtime holds one list in a process. Each has a script for each set of terms. */
const supervisors = new Map<string, Supervisor & { readonly scripts: Map<string, string> }>()

/** It works while this process lives. */
export async function launcherFor(terms: Terms): Promise<Launcher> {
  assertAvailable(terms)
  const domains = domainsOf(terms)
  const supervisor = supervisors.get(domains) ?? {
    ...startSupervisor(privateFolder(), terms),
    scripts: new Map(),
  }
  if (!supervisors.has(domains)) {
    const forget = (): unknown => supervisors.get(domains) === supervisor && supervisors.delete(domains)
    supervisors.set(domains, supervisor)
    supervisor.port.catch(forget)
    // "close" comes later, and a command admitted in between would be sent to a dead port.
    supervisor.child.on("exit", forget)
  }
  const [port, key] = [await supervisor.port, JSON.stringify(terms)]
  const script = supervisor.scripts.get(key) ?? writeLauncher(privateFolder(), port, terms)
  supervisor.scripts.set(key, script)
  return launcherAt(script)
}

/** A command line for any POSIX shell, which runs `command` on these terms. */
export async function confined(terms: Terms, command: string): Promise<string> {
  return shellWords([...(await launcherFor(terms)), command])
}

export function assertAvailable({ sandbox }: Terms): void {
  const missing = missingFor(sandbox)
  if (missing) throw new Error(`The command did not run, as ${missing}`)
}

export function writeLauncher(folder: string, port: number, terms: Terms): string {
  const id = newId()
  writeScript(folder, `${id}.json`, JSON.stringify(terms))
  return writeScript(folder, id, launcherScript(folder, port, id, terms.sandbox.env ?? []))
}

/** With -p, bash takes no function or start-up file from the environment. */
export function launcherAt(script: string): Launcher {
  return [programAt("bash") as string, "-p", script]
}

const domainsOf = ({ sandbox }: Terms): string => JSON.stringify(sandbox.domains ?? [])

/** It ends with this process, or with the `lasting` one if that is later. It then removes that note. */
export function startSupervisor(
  folder: string,
  terms: Terms,
  lasting?: readonly [pid: string, note: string],
): Supervisor {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => FOR_SUPERVISOR.test(name)))
  // Detached, so that it outlives a Ctrl-C for long enough to tidy up. It learns of this process's end from its input.
  const child = spawn(process.execPath, [SUPERVISOR, folder, domainsOf(terms), ...(lasting ?? [])], {
    cwd: "/",
    env,
    detached: true,
    // A host waits until a command's output is closed.
    stdio: ["pipe", "pipe", lasting ? "ignore" : "inherit"],
  })
  const port = new Promise<number>((resolve, reject) => {
    const fail = (why: unknown): void =>
      reject(new Error(`The command did not run, as its sandbox did not start: ${why}`))
    child.on("error", fail).on("close", (code) => fail(`${SUPERVISOR} exited with code ${code}.`))
    child.stdout?.once("data", (line) => {
      if (!Number(line)) return fail(line)
      for (const handle of [child, child.stdin as Socket, child.stdout as Socket]) handle.unref()
      resolve(Number(line))
    })
  })
  return { child, port }
}
