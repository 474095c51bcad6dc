// Logs each text of said.json in two pieces, and fails.

import { readFileSync } from "node:fs"
import { setTimeout } from "node:timers/promises"

for (const text of JSON.parse(readFileSync("said.json", "utf8"))) {
  process.stderr.write(text.slice(0, -4))
  await setTimeout(5)
  process.stderr.write(text.slice(-4))
}
process.exitCode = 1
