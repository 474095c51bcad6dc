// npm run bench [-- name...] runs bench/<name>.bench.ts, or all of them.

import { spawnSync } from "node:child_process"
import { readdirSync } from "node:fs"
import { cpus } from "node:os"
import { build } from "esbuild"
import { SEED } from "./measure.js"

const all = readdirSync("bench").flatMap((file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? [])
const names = process.argv.length > 2 ? process.argv.slice(2) : all
console.log(`Seed ${SEED}, Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}`)

for (const name of names) {
  // Plain JavaScript in a process of its own, so that no loader and no earlier benchmark is in the timings.
  const outfile = `.bench/${name}.js`
  await build({
    entryPoints: [`bench/${name}.bench.ts`],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
  })
  const { status } = spawnSync(process.execPath, [outfile], {
    stdio: "inherit",
    // Nothing else, since a variable such as NODE_EXTRA_CA_CERTS slows the start of every process.
    env: { PATH: process.env.PATH, SEED: String(SEED) },
  })
  if (status !== 0) process.exitCode = 1
}
