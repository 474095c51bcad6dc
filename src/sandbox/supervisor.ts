// A process of its own, which plans each command's sandbox and tidies up after it. A tool may block its own process
// while a command runs, and sandbox-runtime takes over the signals of the one that it is in.

import { spawnSync } from "node:child_process"
import { once } from "node:events"
import { chmodSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { type AddressInfo, createServer, type Socket } from "node:net"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { programAt } from "../limits/shell/sandbox-needs.js"
import { type Isolation, isolate } from "./isolation.js"
import { LIFELINE, planScript, refusalScript } from "./launcher.js"
import { commandLineOf, readNote } from "./note.js"
import { newId, removeFolder, scriptPath, writeScript } from "./private-folder.js"
import { type Running, Sandbox } from "./sandbox.js"

/** How long the processes of a launcher that was killed may take to follow it. */
const DYING_MS = 200
/** Each holds a listing of its project. */
const MOST_SANDBOXES = 32
/** How often it looks whether its owner has ended, and how long it waits for that owner's next command. */
const [POLL_MS, IDLE_MS] = [200, 3600_000]
/** Tells a lifeline that there is nothing left to kill. */
const ENDED = "\n"

const [folder = "", domains = "", owner, note] = process.argv.slice(2)
const own = mkdtempSync(join(folder, "s"))
chmodSync(own, 0o711)
// sandbox-runtime puts its sockets there.
process.env.TMPDIR = own
const sandboxes = new Map<string, Sandbox>()
/** What each running command's lifeline is to be told, by its plan. */
const verdicts = new Map<string, Promise<string>>()
const serving = new Set<Promise<void>>()
let lastUsed = Date.now()
for (const signal of owner ? ["SIGTERM", "SIGINT", "SIGHUP"] : []) process.on(signal, resign)
// Whoever read them may be gone.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {})

try {
  const isolation = await isolate(JSON.parse(domains))
  const server = createServer((socket) => {
    const served = serve(socket, isolation).catch(() => {})
    serving.add(served)
    served.then(() => serving.delete(served) && socket.destroy())
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  console.log(String((server.address() as AddressInfo).port))
  await once(process.stdin.resume(), "end")
  if (owner) await whileNeeded(owner)
  server.close()
  await Promise.all(serving)
  await isolation.end()
  tidy(() => removeFolder(folder))
} catch (error) {
  console.log((error as Error).message)
  tidy(() => owner && removeFolder(folder))
}

/** Until its owner ends, its note no longer names it, or it has been idle for long. */
async function whileNeeded(pid: string): Promise<void> {
  const isWanted = (): boolean => serving.size > 0 || Date.now() - lastUsed < IDLE_MS
  while (commandLineOf(pid) && isNamed() && isWanted()) await setTimeout(POLL_MS)
  resign()
}

function isNamed(): boolean {
  return note !== undefined && readNote(note)?.pid === process.pid
}

/** Later commands then start another. */
function resign(): void {
  if (note && isNamed()) rmSync(note, { force: true })
}

function tidy(more: () => void): never {
  try {
    // A command may have left read-only folders, as Go does.
    spawnSync(programAt("chmod") ?? "/bin/chmod", ["-R", "u+rwX", own])
    rmSync(own, { recursive: true, force: true })
    more()
  } finally {
    process.exit()
  }
}

function sandboxOf(id: string, path: string, isolation: Isolation): Sandbox {
  if (!/^[\da-f]+$/.test(id)) throw new Error("no launcher has this id")
  const key = id + path
  if (sandboxes.get(key)?.isStale()) sandboxes.delete(key)
  const sandbox =
    sandboxes.get(key) ??
    new Sandbox(JSON.parse(readFileSync(scriptPath(folder, `${id}.json`), "utf8")), path, isolation, {
      hidden: folder,
      scratch: join(own, id.slice(0, 8)),
    })
  sandboxes.delete(key)
  sandboxes.set(key, sandbox)
  if (sandboxes.size > MOST_SANDBOXES) sandboxes.delete(sandboxes.keys().next().value as string)
  return sandbox
}

async function serve(socket: Socket, isolation: Isolation): Promise<void> {
  const fields = fieldsFrom(socket.on("error", () => {}).setNoDelay())
  const next = async (): Promise<string> => (await fields.next()).value ?? ""
  const first = await next()
  const answer = await (first === LIFELINE ? verdicts.get(await next()) : supervise(first))
  lastUsed = Date.now()
  await new Promise<void>((resolve) => socket.end(answer ?? ENDED, resolve))

  async function supervise(launcher: string): Promise<string> {
    const sandbox = sandboxOf(launcher, await next(), isolation)
    const [cwd, kept] = [await next(), [] as string[]]
    for (let path = await next(); path; path = await next()) kept.push(path)

    const id = newId()
    let isStopped = false
    let decide = (_: string): void => {}
    verdicts.set(
      id,
      new Promise((resolve) => {
        decide = resolve
      }),
    )
    let running: Running | undefined
    let script: string
    try {
      running = sandbox.start(cwd, kept, () => {
        isStopped = true
        decide("")
      })
      script = planScript(running.plan)
    } catch (error) {
      script = refusalScript((error as Error).message)
    }
    // The answer only names a file, so nobody who takes over the port can have a launcher run anything.
    const plan = writeScript(folder, `plan-${id}`, script)
    socket.write(`${id}\n`)
    const status = await next()
    decide(status ? ENDED : "")
    rmSync(plan, { force: true })
    if (!status || isStopped) await setTimeout(DYING_MS)
    verdicts.delete(id)
    return `${running?.end(status === "0") ?? ""}\0`
  }
}

async function* fieldsFrom(socket: Socket): AsyncGenerator<string, undefined> {
  let rest = ""
  try {
    for await (const text of socket.setEncoding("utf8").iterator({ destroyOnReturn: false })) {
      const fields = (rest + text).split("\0")
      rest = fields.pop() as string
      yield* fields
    }
  } catch {
    // A launcher that is killed may reset its connection.
  }
}
