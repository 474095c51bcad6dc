import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { duration, ratio, table, timeRuns } from "./measure.js"

const start = (code: string) => () =>
  assert.equal(spawnSync(process.execPath, ["--input-type=module", "-e", code]).status, 0)

const entries = ["toolcrib/runtime", "toolcrib/hierarchy", "toolcrib", "toolcrib/claude", "toolcrib/effect"]
const times = await timeRuns(
  { bare: start(""), ...Object.fromEntries(entries.map((entry) => [entry, start(`import "${entry}"`)])) },
  21,
)
table(
  "A new process that imports one entry point",
  Object.entries(times).map(([entry, time]) => ({
    entry,
    time: duration(time),
    "to a bare start": ratio(time, times.bare),
  })),
)
