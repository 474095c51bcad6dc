import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { watch } from "chokidar"
import * as Effect from "effect/Effect"
import { AGENTS_FOLDER } from "../project/claude-folder.js"
import { requireConfig } from "../project/config.js"
import { filesBehind } from "../project/imports.js"
import { say, shortPath } from "./output.js"
import type { GlobalOptions, Outcome } from "./run.js"

/** An editor saves in several steps. */
const SETTLE_MS = 60

export function watchCommand({ config }: GlobalOptions): Outcome {
  return Effect.flatMap(requireConfig(config), (file) => Effect.promise(() => generateOnChange(file)))
}

function inputsOf(config: string): string[] {
  const agents = join(dirname(config), AGENTS_FOLDER)
  return [...filesBehind(config), ...(existsSync(agents) ? [agents] : [])]
}

/** Goes on until nobody reads its output. */
async function generateOnChange(config: string): Promise<0> {
  const unread = once(process.stdout, "error").then(() => false)
  const watcher = watch(inputsOf(config), { ignoreInitial: true })
  await once(watcher, "ready")
  say(`Watching ${shortPath(config)} and the files it imports.`)
  for (;;) {
    const changed = new Promise((resolve) => watcher.once("all", () => resolve(true)))
    watcher.add(inputsOf(config))
    // In a process of its own, because Node never loads a module a second time.
    const args = [process.argv[1] as string, "generate", "--config", config]
    const child = spawn(process.execPath, args, { stdio: ["inherit", "pipe", "inherit"] })
    // Only the process that writes learns that the reader has gone.
    child.stdout.on("data", (chunk) => process.stdout.write(chunk))
    await once(child, "close")
    if (!(await Promise.race([unread, changed]))) break
    await setTimeout(SETTLE_MS)
  }
  await watcher.close()
  return 0
}
