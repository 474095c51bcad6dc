import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { build } from "esbuild"
import { expect, test } from "vitest"
import manifest from "../package.json"
import { REPOSITORY } from "./support/project.js"

const ORDER = [
  "runtime",
  "limits",
  "registry",
  "dsl",
  "hierarchy",
  "advertise",
  "project",
  "codegen",
  "mcp",
  "review",
  "hosts",
  "cli",
  "index.ts",
  "runtime.ts",
]
const SOURCE = join(REPOSITORY, "src")

test("a folder imports only from those above it", () => {
  const rank = (file) => ORDER.indexOf(file.split("/")[0])
  const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith(".ts"))
  expect(files.filter((file) => rank(file) < 0)).toEqual([])

  const imports = files.flatMap((file) => {
    const code = readFileSync(join(SOURCE, file), "utf8").replace(/^ *\*.*$/gm, "")
    return [...code.matchAll(/(?:from |import\()"(\.\.?\/[^"]+)"/g)].map(([, to]) => [
      file,
      relative(SOURCE, join(SOURCE, dirname(file), to)),
    ])
  })
  expect(imports.length).toBeGreaterThan(files.length)
  expect(imports.filter(([file, to]) => rank(to) < 0 || rank(to) > rank(file))).toEqual([])
})

async function packagesLoadedBy(entry) {
  const options = {
    bundle: true,
    write: false,
    metafile: true,
    format: "esm",
    platform: "node",
    packages: "external",
  }
  const { metafile } = await build({
    ...options,
    entryPoints: [join(REPOSITORY, manifest.exports[entry].default)],
  })
  const external = Object.values(metafile.inputs).flatMap((input) =>
    input.imports.filter((each) => each.external),
  )
  return [...new Set(external.map(({ path }) => /^node:|^(@[^/]+\/)?[^/]+/.exec(path)[0]))].sort()
}

test.each([
  ["./runtime", []],
  ["./advertise", []],
  ["./presets", []],
  [".", ["brace-expansion", "node:", "picomatch", "unbash"]],
  ["./claude", ["node:"]],
  ["./limits", ["brace-expansion", "node:", "picomatch", "unbash"]],
  ["./hierarchy", ["brace-expansion", "effect", "node:", "picomatch", "unbash"]],
  ["./effect", ["brace-expansion", "effect", "node:", "picomatch", "unbash"]],
  ["./testing", ["@anthropic-ai/claude-agent-sdk", "node:"]],
  ["./ai-sdk", ["ai"]],
  ["./openai-agents", ["@openai/agents"]],
  ["./langchain", ["langchain"]],
])("%s loads no more than %j", async (entry, allowed) => {
  expect(allowed).toEqual(expect.arrayContaining(await packagesLoadedBy(entry)))
})
