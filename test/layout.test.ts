import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { build } from "esbuild"
import { claudeCode } from "toolcrib"
import { expect, test } from "vitest"
import manifest from "../package.json"
import { REPOSITORY } from "./support/project.js"

const ORDER = [
  "runtime",
  "ledgers",
  "sinks",
  "limits",
  "sandbox",
  "registry",
  "runtime.ts",
  "dsl",
  "index.ts",
  "hierarchy",
  "advertise",
  "project",
  "codegen",
  "review",
  "mcp",
  "hosts",
  "testing.ts",
  "cli",
]
const SOURCE = join(REPOSITORY, "src")
const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith(".ts"))

test("a folder imports only from those above it", () => {
  const rank = (file) => ORDER.indexOf(file.split("/")[0].replace(/\.js$/, ".ts"))
  expect(files.filter((file) => rank(file) < 0)).toEqual([])

  const imports = files.flatMap((file) => {
    const code = readFileSync(join(SOURCE, file), "utf8").replace(/^ *\*.*$/gm, "")
    return [...code.matchAll(/(?:from |import\()"(\.\.?\/[^"]+)"/g)].map(([, to]) => [
      file,
      relative(SOURCE, join(SOURCE, dirname(file), to)),
    ])
  })
  expect(imports.length).toBeGreaterThan(files.length)
  // The sandbox's kind loads the sandbox only when a command needs it.
  expect(imports.filter(([file, to]) => rank(to) < 0 || rank(to) > rank(file))).toEqual([
    ["limits/sandbox.ts", "sandbox/terms.js"],
    ["limits/sandbox.ts", "sandbox/confine.js"],
  ])
})

const HOSTS = /claude|langchain|openai[ -]?agents|\bai[ _-]?sdk|opencode|codex|copilot|subagent_type/i
const PROVIDERS = /anthropic|openai|gemini/i
/** The sandbox's library, a table's heading, and a node of the shell parser. */
const HOMONYMS = /@anthropic-ai\/sandbox-runtime|"Agent", "Tools?"|(case|type ===) "Glob"/
// As a string or a key, since "Read the file" names no tool. A name of two words, or the shell's, counts anywhere.
const TOOLS = Object.keys(claudeCode.tools)
const UNMISTAKABLE = TOOLS.filter((name) => /^Bash$|.[A-Z_]/.test(name))
const HOST_TOOLS = new RegExp(`["'\`.](${TOOLS.join("|")})["'\`(]|\\b(${UNMISTAKABLE.join("|")})\\b`)

function namesAHost(file) {
  // The advertisement pipeline rewrites the providers' request formats.
  const names = [HOSTS, HOST_TOOLS, ...(file.startsWith("advertise/") ? [] : [PROVIDERS])]
  return readFileSync(join(SOURCE, file), "utf8")
    .replace(/^ *\* ```ts$.*?```$/gms, "")
    .split("\n")
    .filter((line) => names.some((name) => name.test(line)) && !HOMONYMS.test(line))
    .map((line) => `${file}: ${line.trim()}`)
}

test("only the hosts, their list and the registries name a host or one of its tools", () => {
  const free = /^(hosts\/|registry\/|cli\/hosts\.ts|(index|testing)\.ts)/
  expect(files.filter((file) => !free.test(file)).flatMap(namesAHost)).toEqual([])
  expect(namesAHost("registry/format-1.ts")).not.toEqual([])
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
  ["./ledgers", ["node:"]],
  ["./sinks", ["node:"]],
  [".", ["brace-expansion", "node:", "picomatch", "unbash"]],
  ["./claude", ["node:"]],
  ["./limits", ["brace-expansion", "node:", "picomatch", "unbash"]],
  ["./hierarchy", ["node:"]],
  ["./effect", ["brace-expansion", "effect", "node:", "picomatch", "unbash"]],
  ["./testing", ["@anthropic-ai/claude-agent-sdk", "node:"]],
  ["./ai-sdk", ["ai"]],
  ["./openai-agents", ["@openai/agents"]],
  ["./langchain", ["langchain"]],
])("%s loads no more than %j", async (entry, allowed) => {
  expect(allowed).toEqual(expect.arrayContaining(await packagesLoadedBy(entry)))
})
