import assert from "node:assert/strict"
import { gzipSync } from "node:zlib"
import { build } from "esbuild"
import { table } from "./measure.js"

const AGENTS = 'export { agents } from "./generated/agents.ts"'
const PARTS = {
  "toolcrib/runtime alone": 'export { defineGrants } from "toolcrib/runtime"',
  "with this repository's generated module": AGENTS,
  "and claudeOptions": `${AGENTS}\nexport { claudeOptions } from "toolcrib/claude"`,
}

const rows = []
for (const [bundle, contents] of Object.entries(PARTS)) {
  const options = {
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    format: "esm",
    platform: "node",
  }
  const { outputFiles, metafile } = await build({ ...options, stdin: { contents, resolveDir: "." } })
  assert.deepEqual(
    Object.keys(metafile.inputs).filter((file) => file.includes("node_modules")),
    [],
  )
  rows.push({
    bundle,
    "bytes, minified": outputFiles[0].contents.length,
    gzipped: gzipSync(outputFiles[0].contents).length,
  })
}
table("Bundle size, with no dependency in it", rows)
assert(rows.at(-1).gzipped < 18_000, "the bundle has grown past 18 kB")
