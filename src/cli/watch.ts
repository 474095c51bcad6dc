import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { dirname } from "node:path"
import { setTimeout } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import { watch } from "chokidar"
import * as Effect from "effect/Effect"
import { requireConfig } from "../project/config.js"
import { filesBehind } from "../project/imports.js"
import { Io } from "../project/io.js"
import { HOSTS } from "./hosts.js"
import { type Output, stdout } from "./output.js"
import type { GlobalOptions, Outcome } from "./run.js"

/** An editor saves in several steps. */
const SETTLE_MS = 60
const BIN = fileURLToPath(new URL("toolcrib.js", import.meta.url))

export function watchCommand({ config }: GlobalOptions): Outcome {
  return Effect.flatMap(Effect.all([requireConfig(config), Io, stdout]), (args) =>
    Effect.promise(() => generateOnChange(...args)),
  )
}

function inputsOf(config: string): string[] {
  const watched = HOSTS.flatMap((host) => host.watched?.(dirname(config)) ?? [])
  return [...filesBehind(config), ...watched.filter(existsSync)]
}

/** Goes on until nobody reads its output. */
async function generateOnChange(config: string, io: Io, out: Output): Promise<0> {
  const unread = once(io.stdout, "error").then(() => false)
  const watcher = watch(inputsOf(config), { ignoreInitial: true })
  await once(watcher, "ready")
  out.say(`Watching ${out.path(config)} and the files it imports.`)
  for (;;) {
    const changed = new Promise((resolve) => watcher.once("all", () => resolve(true)))
    watcher.add(inputsOf(config))
    // In a process of its own, because Node never loads a module a second time.
    const args = [BIN, "generate", "--config", config]
    const child = spawn(process.execPath, args, {
      cwd: io.cwd,
      env: io.env,
      stdio: ["inherit", "pipe", "inherit"],
    })
    // Only the process that writes learns that the reader has gone.
    child.stdout.on("data", (chunk) => io.stdout.write(chunk))
    await once(child, "close")
    if (!(await Promise.race([unread, changed]))) break
    await setTimeout(SETTLE_MS)
  }
  await watcher.close()
  return 0
}
