import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { dirname } from "node:path"
import { setTimeout } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import { type FSWatcher, watch } from "chokidar"
import * as Effect from "effect/Effect"
import { requireConfig } from "../project/config.js"
import { filesBehind } from "../project/imports.js"
import { Io } from "../project/io.js"
import { HOSTS } from "./hosts.js"
import { type Output, stdout } from "./output.js"
import type { GlobalOptions } from "./run.js"

/** An editor saves in several steps. */
const SETTLE_MS = 60
const BIN = fileURLToPath(new URL("toolcrib.js", import.meta.url))

export const watchCommand = Effect.fnUntraced(function* (options: GlobalOptions) {
  const config = yield* requireConfig(options.config)
  const [io, out] = [yield* Io, yield* stdout]
  return yield* Effect.acquireUseRelease(
    Effect.sync(() => watch(inputsOf(config), { ignoreInitial: true })),
    (watcher) => Effect.promise(() => generateOnChange(config, watcher, io, out)),
    (watcher) => Effect.promise(() => watcher.close()),
  )
})

function inputsOf(config: string): string[] {
  const watched = HOSTS.flatMap((host) => host.watched?.(dirname(config)) ?? [])
  return [...filesBehind(config), ...watched.filter(existsSync)]
}

/** Goes on until nobody reads its output. */
async function generateOnChange(config: string, watcher: FSWatcher, io: Io, out: Output): Promise<0> {
  const unread = once(io.stdout, "error").then(() => false)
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
    if (!(await Promise.race([unread, changed]))) return 0
    await setTimeout(SETTLE_MS)
  }
}
