// Writes what lint knows of Claude's settings, so that lint needs no SDK. With --check, fails if that is out of date.
//
// The SDK's `Settings` type says which places there are. It does not say what a wrong value costs: Claude drops some,
// and ignores the whole file over others. So each place is tried on the SDK's own reader.

import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { HOOK_EVENTS, resolveSettings } from "@anthropic-ai/claude-agent-sdk"
import { Project } from "ts-morph"

const OUTPUT = new URL("../src/hosts/claude/lint/generated/settings-shape.ts", import.meta.url)
const SDK = import.meta.resolve("@anthropic-ai/claude-agent-sdk")

const UNKNOWN = "no-such-name"
const KINDS = { null: null, boolean: true, number: 1, string: UNKNOWN, array: [], object: {} }
/** Tried in turn where a value must be sound, since the type does not tell a URL from a path. */
const FILLERS = [
  { string: "x", number: 1 },
  { string: "/x", number: 1000 },
  { string: "https://example.com", number: 200_000 },
  { string: "x/x", number: 100 },
]
const LARGEST = 2 ** 40

const cwd = mkdtempSync(join(tmpdir(), "toolcrib-settings-"))
mkdirSync(join(cwd, ".claude"))
process.env = { HOME: cwd }

async function loads(settings) {
  writeFileSync(join(cwd, ".claude/settings.json"), JSON.stringify({ marker: true, ...settings }))
  return (await resolveSettings({ cwd, settingSources: ["project"] })).effective.marker === true
}

async function filter(values, test) {
  const passed = []
  for (const value of values) if (await test(value)) passed.push(value)
  return passed
}

function kindOf(type) {
  if (type.isBoolean() || type.isBooleanLiteral()) return "boolean"
  if (type.isNumber() || type.isNumberLiteral()) return "number"
  if (type.isString() || type.isStringLiteral()) return "string"
  if (type.isArray() || type.isTuple()) return "array"
  return type.isObject() ? "object" : undefined
}

/** A type as plain data: its members by kind. `words` are those that its comment quotes, which may be aliases. */
function declared(type, comment = "") {
  const members = {}
  for (const each of type?.isUnion() ? type.getUnionTypes() : type ? [type] : [])
    members[kindOf(each)] = [...(members[kindOf(each)] ?? []), each]
  const literals = members.string?.map((each) => each.getLiteralValue())
  return {
    kinds: Object.keys(KINDS).filter((kind) => members[kind]),
    literals: literals?.includes(undefined) ? undefined : literals,
    words: [...comment.matchAll(/["'`](\w+)["'`]/g)].map(([, word]) => word),
    items: members.array && declared(members.array[0].getNumberIndexType()),
    objects: (members.object ?? []).map((object) => ({
      rest: object.getStringIndexType() && declared(object.getStringIndexType()),
      keys: object.getProperties().map((property) => {
        const [node] = property.getDeclarations()
        const type = declared(node.getType(), node.getJsDocs()[0]?.getText())
        return { name: property.getName(), required: !property.isOptional(), type }
      }),
    })),
  }
}

function sampleOf(type, filler, kind = type.kinds[0] ?? "null") {
  if (kind === "object") return objectOf(type.objects[0], filler)
  if (kind === "array") return type.items ? [sampleOf(type.items, filler)] : []
  if (!type.kinds.includes(kind)) return KINDS[kind]
  return (kind === "string" && type.literals?.[0]) || (filler[kind] ?? KINDS[kind])
}

function objectOf(object, filler) {
  const required = object?.keys.filter((key) => key.required) ?? []
  return Object.fromEntries(required.map(({ name, type }) => [name, sampleOf(type, filler)]))
}

/** `ok(value)` tells whether the file loads with that value in this place. */
async function measure(type, ok) {
  const takes = await filter(Object.keys(KINDS), (kind) => type.kinds.includes(kind) || ok(KINDS[kind]))
  const shape = {}
  if (!(await ok(UNKNOWN)) && (type.literals || !type.kinds.includes("string"))) {
    const aliases = await filter([...type.words, "true", "false"], ok)
    const values = [...new Set([...(type.literals ?? []), ...aliases])]
    if (values.length > 0) shape.values = values
  } else if (takes.includes("string") && !(await ok("")) && (await ok("x"))) shape.filled = true
  if (type.kinds.includes("number")) Object.assign(shape, await measureNumber(ok))
  // An array of which nothing is declared, where another kind belongs, is tried one level deep.
  if (takes.includes("array") && type.kinds.length > 0)
    shape.items = await measure(type.items ?? declared(), (item) => ok([item]))
  if (type.objects.length > 0) Object.assign(shape, await measureObjects(type.objects, ok))
  if (JSON.stringify(shape.items) === "{}") delete shape.items
  return takes.length < Object.keys(KINDS).length ? { takes: takes.join(" "), ...shape } : shape
}

async function measureNumber(ok) {
  const [sound] = await filter(FILLERS.map(({ number }) => number).toReversed(), ok)
  if (sound === undefined) return {}
  const edge = async (far) => {
    if (await ok(far)) return undefined
    let [inside, outside] = [sound, far]
    while (Math.abs(outside - inside) > 1) {
      const middle = Math.trunc((inside + outside) / 2)
      if (await ok(middle)) inside = middle
      else outside = middle
    }
    return [inside, outside]
  }
  const [[min, below] = [], [max] = []] = [await edge(-LARGEST), await edge(LARGEST)]
  const whole = !(await ok(sound + 0.5)) && !(await ok(sound - 0.5))
  return {
    ...(whole && { whole }),
    ...(min !== undefined && (!whole && (await ok(below + 0.5)) ? { above: below } : { min })),
    max,
  }
}

async function measureObjects(objects, ok) {
  if (objects.length === 1) return measureObject(objects[0], ok)
  const tagOf = (object, name) => object.keys.find((key) => key.name === name)?.type.literals?.[0]
  const tag = objects[0].keys.find(({ name }) => objects.every((each) => tagOf(each, name)))?.name
  if (!tag || (await ok({ [tag]: UNKNOWN }))) return {}
  const variants = {}
  for (const object of objects) {
    const others = { ...object, keys: object.keys.filter(({ name }) => name !== tag) }
    const tagged = { [tag]: tagOf(object, tag) }
    variants[tagged[tag]] = await measureObject(others, (value) => ok({ ...tagged, ...value }))
  }
  return { tag, variants, ...(!(await ok({})) && { required: [tag] }) }
}

async function measureObject(object, ok) {
  const samples = FILLERS.map((filler) => objectOf(object, filler))
  const [sound] = await filter(samples, ok)
  if (!sound) return {}
  const keys = {}
  for (const { name, type } of object.keys)
    keys[name] = await measure(type, (value) => ok({ ...sound, [name]: value }))
  const required = await filter(
    Object.keys(sound),
    async (name) => !(await ok({ ...sound, [name]: undefined })),
  )
  const rest = await measure(object.rest ?? declared(), (value) => ok({ ...sound, [UNKNOWN]: value }))
  return {
    ...(object.keys.length > 0 && { keys }),
    ...(required.length > 0 && { required }),
    ...(Object.keys(rest).length > 0 && { rest }),
  }
}

const types = new Project({
  compilerOptions: { strict: true, types: [] },
  skipFileDependencyResolution: true,
})
const source = types.addSourceFileAtPath(fileURLToPath(new URL("sdk.d.ts", SDK)))
const [settings] = declared(source.getInterfaceOrThrow("Settings").getType()).objects
// The type gives every event the same hooks, but a fault voids the file only under some.
const [hooks] = settings.keys.find(({ name }) => name === "hooks").type.objects
hooks.keys = HOOK_EVENTS.map((name) => ({ name, type: hooks.rest }))

// Claude reads this one too, though the type leaves it out.
const [permissions] = settings.keys.find(({ name }) => name === "permissions").type.objects
permissions.keys.push({ name: "blockFileToolReadsOutsideWorkingDirectories", type: declared() })

const { keys } = await measureObject(settings, loads).finally(() => rmSync(cwd, { recursive: true }))
const { claudeCodeVersion } = JSON.parse(readFileSync(new URL("package.json", SDK), "utf8"))
const lines = Object.entries(keys).map(([key, shape]) => `  ${key}: ${JSON.stringify(shape)},`)
const text = `// Written by scripts/settings-shape.js. Do not edit.

import type { Shape } from "../shape.js"

export const CLAUDE_VERSION = "${claudeCodeVersion}"

export const SETTINGS: Readonly<Record<string, Shape>> = {
${lines.join("\n").replace(/"(\w+)":/g, "$1:")}
}
`
if (!process.argv.includes("--check")) writeFileSync(OUTPUT, text)
else if (readFileSync(OUTPUT, "utf8") !== text) {
  console.error("What lint knows of Claude's settings is out of date. Run: node scripts/settings-shape.js")
  process.exitCode = 1
}
