import { spawn } from "node:child_process"
import type { Socket } from "node:net"
import { fileURLToPath } from "node:url"
import { missingFor, programAt } from "../limits/shell/sandbox-needs.js"
import { launcherScript } from "./launcher.js"
import { newId, privateFolder, writeScript } from "./private-folder.js"
import { shellWords } from "./quoting.js"
import type { Terms } from "./terms.js"

// From the command's bundle too, which is in a folder beside this one.
const SUPERVISOR = fileURLToPath(new URL("../sandbox/supervisor.js", import.meta.url))
const FOR_SUPERVISOR = /^(PATH|HOME|XDG_CONFIG_HOME|(https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i

interface Supervisor {
  readonly port: Promise<number>
  /** By their terms. */
  readonly launchers: Map<string, string>
}

/** By their domains, since sandbox-runtime holds one list in a process. */
const supervisors = new Map<string, Supervisor>()

/** A program and its first arguments, which run the command line after them on these terms while this process lives. */
export async function launcherFor(terms: Terms): Promise<readonly [string, ...string[]]> {
  const missing = missingFor(terms.sandbox)
  if (missing) throw new Error(`The command did not run, as ${missing}`)
  const domains = JSON.stringify(terms.sandbox.domains ?? [])
  const supervisor = supervisors.get(domains) ?? startSupervisor(domains)
  const [port, key] = [await supervisor.port, JSON.stringify(terms)]
  let launcher = supervisor.launchers.get(key)
  if (!launcher) {
    const [folder, id] = [privateFolder(), newId()]
    writeScript(folder, `${id}.json`, key)
    launcher = writeScript(folder, id, launcherScript(folder, port, id, terms.sandbox.env ?? []))
    supervisor.launchers.set(key, launcher)
  }
  // With -p, bash takes no function or start-up file from the environment.
  return [programAt("bash") as string, "-p", launcher]
}

/** A command line for any POSIX shell, which runs `command` on these terms. */
export async function confined(terms: Terms, command: string): Promise<string> {
  return shellWords([...(await launcherFor(terms)), command])
}

function startSupervisor(domains: string): Supervisor {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => FOR_SUPERVISOR.test(name)))
  // Detached, so that it outlives a Ctrl-C for long enough to tidy up. It ends when its input closes.
  const child = spawn(process.execPath, [SUPERVISOR, privateFolder(), domains], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["pipe", "pipe", "inherit"],
  })
  const port = new Promise<number>((resolve, reject) => {
    const forget = (): unknown => supervisors.get(domains) === supervisor && supervisors.delete(domains)
    const fail = (why: unknown): void => {
      forget()
      reject(new Error(`The command did not run, as its sandbox did not start: ${why}`))
    }
    // "close" comes later, and a command admitted in between would be sent to a dead port.
    child.on("exit", forget)
    child.on("error", fail).on("close", (code) => fail(`${SUPERVISOR} exited with code ${code}.`))
    child.stdout.once("data", (line) => {
      if (!Number(line)) return fail(line)
      for (const handle of [child, child.stdin as Socket, child.stdout as Socket]) handle.unref()
      resolve(Number(line))
    })
  })
  const supervisor = { port, launchers: new Map() }
  supervisors.set(domains, supervisor)
  return supervisor
}
