import assert from "node:assert/strict"
import { gzipSync } from "node:zlib"
import { build } from "esbuild"
import { table } from "./measure.js"

const LIMITED = `import { oneOfKind } from "toolcrib/limits/one-of"
import { rangeKind } from "toolcrib/limits/range"
import { defineGrants } from "toolcrib/runtime"
const limits = { t: { x: { oneOf: [1] }, n: { range: { max: 1 } } } }
export const agents = defineGrants(
  { version: 2, sources: [{ tools: { t: "t" } }], agents: { a: { tools: ["t"], limits } } },
  [oneOfKind, rangeKind],
)`
const GUARDED = `${LIMITED}\nexport { guard } from "toolcrib/runtime"`
const ADAPTED = `${GUARDED}\nexport { aiSdkTools } from "toolcrib/ai-sdk"`
const PARTS = {
  "A generated module with oneOf and range": LIMITED,
  "and a guard": GUARDED,
  "and aiSdkTools": ADAPTED,
  "and openSession": `${ADAPTED}\nexport { openSession } from "toolcrib/hierarchy"`,
}

const rows = []
for (const [bundle, contents] of Object.entries(PARTS)) {
  const options = {
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    format: "esm",
    external: ["ai", "node:*"],
  }
  const { outputFiles, metafile } = await build({ ...options, stdin: { contents, resolveDir: "." } })
  assert.deepEqual(
    Object.values(metafile.outputs)[0].imports.filter(({ path }) => !path.startsWith("ai")),
    [],
  )
  rows.push({
    bundle,
    "bytes, minified": outputFiles[0].contents.length,
    gzipped: gzipSync(outputFiles[0].contents).length,
  })
}
table("Bundle size, for a runtime without Node's modules", rows)
