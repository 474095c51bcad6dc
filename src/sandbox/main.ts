// node main.js TERMS COMMAND runs one command line on terms that are given as JSON, and passes on its exit code.

import { spawnSync } from "node:child_process"
import { launcherFor } from "./confine.js"
import { NOT_RUN } from "./launcher.js"

const [terms = "", command = ""] = process.argv.slice(2)
try {
  const [program, ...args] = await launcherFor(JSON.parse(terms))
  process.exitCode = spawnSync(program, [...args, command], { stdio: "inherit" }).status ?? NOT_RUN
} catch (error) {
  console.error(`toolcrib: ${(error as Error).message}`)
  process.exitCode = NOT_RUN
}
