import { spawn } from "node:child_process"
import { once } from "node:events"
import { readdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import fc from "fast-check"
import { createJiti } from "jiti"
import * as toolcrib from "toolcrib"
import * as hierarchy from "toolcrib/hierarchy"
import { describe, expect, test } from "vitest"
import { CLI, cleanEnv, typeCheck } from "../support/project.js"
import {
  configOf,
  eventually,
  everythingOverHttp,
  listen,
  mcpProject,
  notes,
  notesOverHttp,
  official,
  scripted,
  sideBySide,
  synced,
  tool,
} from "./support.js"

const MODULE = "generated/servers/s.ts"
const READ_ONLY = { annotations: { readOnlyHint: true, openWorldHint: false } }
const withArgs = (...names) => ({
  inputSchema: {
    type: "object",
    properties: Object.fromEntries(names.map((name) => [name, {}])),
    required: names,
  },
})
const TOOLS = [
  tool("search", { ...READ_ONLY, ...withArgs("query", "limit") }),
  tool("get", READ_ONLY),
  tool("put"),
]
const containing = (text) => expect.stringContaining(text)

const PACKAGE = { toolcrib, "toolcrib/hierarchy": hierarchy }

/** What a synced module exports when it is really run. */
async function load(user, file = MODULE) {
  const jiti = createJiti(user.root, { moduleCache: false, fsCache: false, virtualModules: PACKAGE })
  return JSON.parse(JSON.stringify(await jiti.import(join(user.root, file), { default: true })))
}

test("the official servers become typed modules before there is a config", async () => {
  const user = mcpProject({
    fs: official("filesystem", "."),
    memory: official("memory"),
    all: official("everything"),
  })
  const { code, stdout } = await user.toolcrib(["sync"])
  expect([code, stdout.match(/^\w+: \d+ tools/gm)]).toEqual([
    0,
    ["fs: 14 tools", "memory: 9 tools", "all: 17 tools"],
  ])
  expect(user.read("generated/servers/fs.ts")).toMatch(
    /\/\*\* Read the complete contents.*\*\/\n {2}read_text_file: /,
  )
  expect((await load(user, "generated/servers/fs.ts")).tools.read_text_file).toMatchObject({
    tags: ["readOnlyHint"],
    args: ["head", "path", "tail"],
    types: { head: "number", path: "string", tail: "number" },
    optional: ["head", "tail"],
  })

  const agent = (argument) =>
    `{ a: { role: tools.tagged("readOnlyHint"), limits: { "fs.read_file": { ${argument}: paths(["a"]) } } } }`
  user.write({
    "toolcrib.config.ts": configOf(["fs", "memory", "all"], agent("path")),
    "wrong.ts": configOf(["fs"], agent("file")),
  })
  expect((await typeCheck(user, ["toolcrib.config.ts", "wrong.ts"])).stdout.match(/^\S+\.ts/gm)).toEqual([
    "wrong.ts",
  ])
  expect(await user.toolcrib(["sync", "--check"])).toMatchObject({ code: 0 })
})

test("both transports and both protocol generations give the same tools", async () => {
  const user = mcpProject({
    a: notes(),
    b: notes("modern-only"),
    c: (await notesOverHttp()).entry,
    d: (await notesOverHttp({ legacy: "reject" })).entry,
    e: (await everythingOverHttp()).entry,
  })
  expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0, stdout: containing("e: 17 tools") })
  const texts = [..."abcd"].map((name) => user.read(`generated/servers/${name}.ts`).replace(`("${name}"`, ""))
  expect(texts[0]).toContain("titles: {")
  expect(new Set(texts).size).toBe(1)
})

describe("argument types", () => {
  const object = (properties, more) => ({ inputSchema: { type: "object", properties, ...more } })
  const odd = '"}); process.exit(1) //\u2028*/'
  const row = {
    type: "object",
    properties: { [odd]: { type: "integer" }, ["__proto__"]: { type: "string" } },
  }
  const tools = [
    tool("put", object({ rows: { type: "array", items: row } })),
    tool("byRef", { inputSchema: { type: "object", $ref: "#/$defs/row", $defs: { row } } }),
  ]

  test("nested ones are written, and a field's name stays text", async () => {
    const user = await synced({ s: scripted() }, "{}", { tools })
    expect(JSON.stringify((await load(user)).tools.put.types)).toBe(
      `{"rows":{"list":{"fields":{${JSON.stringify(odd)}:"number","__proto__":"string"}}}}`,
    )
    expect((await user.toolcrib(["sync"])).stdout).toContain("up to date")
  })

  test("a module without them is no drift, and a plain sync adds them", async () => {
    const user = await synced({ s: scripted() }, "{ a: { role: tools.all } }", { tools })
    const typed = user.read(MODULE)
    const untyped = typed
      .replace(/ {4}types: \{\n {6}rows.*\n {4}\},\n.*\n/, '    args: ["rows"],\n')
      .replace(/ {4}types: .*? {4}optional: [^\n]*\n/s, "")
    expect(untyped).not.toMatch(/types:|optional:/)
    user.write({ [MODULE]: untyped })
    expect(await user.toolcrib(["sync", "--check"])).toMatchObject({
      code: 0,
      stdout: containing("up to date"),
    })
    expect(user.read(MODULE)).toBe(untyped)
    expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0, stdout: containing("Wrote the types") })
    expect(user.read(MODULE)).toBe(typed)
  })

  test("an edited type is drift", async () => {
    const user = await synced({ s: scripted() }, "{}", { tools })
    user.write({ [MODULE]: user.read(MODULE).replace('"number"', '"string"') })
    expect(await user.toolcrib(["sync", "--check"])).toMatchObject({ code: 1, stdout: containing("schema") })
  })

  test("a secret in a field's name is not written", async () => {
    const TOKEN = "ghp_4eC39HqLyjWDarjtT1zdp7dc"
    const leaky = tool("put", object({ to: { type: "object", properties: { [TOKEN]: { type: "string" } } } }))
    const user = await synced({ s: { ...scripted(), env: { TOKEN } } }, "{}", { tools: [leaky] })
    expect((await load(user)).tools.put.types).toEqual({ to: "unknown" })
  })
})

test("hints become tags, with the protocol's defaults", async () => {
  const safe = {
    annotations: { destructiveHint: false, idempotentHint: true, openWorldHint: false, mine: true },
  }
  const user = await synced({ s: scripted() }, "{}", {
    tools: [...TOOLS, tool("safe", safe), tool("either", { inputSchema: { anyOf: [] } })],
  })
  const { tools } = await load(user)
  expect([tools.get.tags, tools.put.tags, tools.safe.tags]).toEqual([
    ["readOnlyHint"],
    ["destructiveHint", "openWorldHint"],
    ["idempotentHint"],
  ])
  expect([tools.put.args, tools.either.args]).toEqual([[], undefined])
})

describe("drift", () => {
  const start = (agents, s = { toolsFile: "script.json" }) => synced({ s }, agents, { tools: TOOLS })
  const GETTER = `{ getter: { role: tools.role(["s.get"]) } }`

  test("order, pages and a formatter's layout are no drift", async () => {
    const user = await start(GETTER, scripted())
    const formatted = user.read(MODULE).replaceAll('"', "'").replaceAll("\n", "\r\n")
    user.write({ [MODULE]: `\uFEFF${formatted}` })
    const tools = [TOOLS[2], TOOLS[1], tool("search", { ...withArgs("limit", "query"), ...READ_ONLY })]
    user.setScript({ tools, pageSize: 1, cursor: "" })
    expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0, stdout: "s: 3 tools, up to date.\n" })
    expect(user.read(MODULE)).toContain(formatted)
  })

  test("--check names a new tool and writes nothing; sync writes it, since nobody gains it", async () => {
    const user = await start(GETTER)
    const before = user.read(MODULE)
    user.setScript({ tools: [...TOOLS, tool("delete")] })
    expect(await user.toolcrib(["sync", "--check", "--accept"])).toMatchObject({
      code: 1,
      stdout: containing("+ delete"),
    })
    expect(user.read(MODULE)).toBe(before)
    expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0 })
    expect(user.read(MODULE)).toContain("delete: {")
  })

  test("--check fails on a server that was never synced, and writes nothing", async () => {
    const user = mcpProject({ s: scripted() })
    expect(await user.toolcrib(["sync", "--check"])).toMatchObject({
      code: 1,
      stdout: containing("has not been synced"),
    })
    expect(user.has("generated")).toBe(false)
  })

  const added = [...TOOLS, tool("delete")]
  test.each([
    ["a whole server", `{ a: { role: tools.server("s") } }`, added, "a gains 1 tool: delete"],
    [
      "mayEnable",
      `{ a: { role: tools.role([]), mayEnable: tools.all } }`,
      added,
      "a gains 1 tool that a level may enable: delete",
    ],
    [
      "a new hint",
      `{ a: { role: tools.tagged("readOnlyHint") } }`,
      [TOOLS[0], TOOLS[1], tool("put", READ_ONLY)],
      "a gains 1 tool: put",
    ],
    [
      "a held tool's description",
      GETTER,
      [TOOLS[0], { ...TOOLS[1], description: "Other." }, TOOLS[2]],
      "getter keeps 1 tool that changed: get",
    ],
    [
      "a role that names it already",
      `{ a: { role: tools.role(["s.delete"]) } }`,
      added,
      "a gains 1 tool: delete",
    ],
    [
      "a gain beside a role that breaks",
      `{ a: { role: tools.all }, b: { role: tools.role(["s.search"]) } }`,
      added.slice(1),
      "a gains 1 tool: delete",
    ],
    ["a config that does not load", "oops", added, "who gains is not known"],
  ])("%s needs --accept", async (_, agents, tools, message) => {
    const user = await start(agents)
    const before = user.read(MODULE)
    user.setScript({ tools })
    expect(await user.toolcrib(["sync"])).toMatchObject({ code: 1, stdout: containing(message) })
    expect(user.read(MODULE)).toBe(before)
    expect(await user.toolcrib(["sync", "--accept"])).toMatchObject({ code: 0 })
    expect(await user.toolcrib(["sync", "--check"])).toMatchObject({ code: 0 })
  })

  test("a change to a tool that nobody holds is told by part, and written", async () => {
    const user = await start(GETTER)
    user.setScript({ tools: [tool("search", withArgs("query", "page")), TOOLS[1], TOOLS[2]] })
    const change = "~ search  schema (+page -limit), hints (+destructiveHint +openWorldHint -readOnlyHint)"
    expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0, stdout: containing(change) })
  })

  test("a vanished tool stops a role from compiling, stays valid in a stored level, and may come back", async () => {
    const user = await start(GETTER)
    user.setScript({ tools: [TOOLS[0], TOOLS[2]] })
    const { code, stdout } = await user.toolcrib(["sync"])
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/getter loses 1 tool: get.*toolcrib.config.ts:4:\d+ {2}retired tool "s.get"/s),
    ])
    expect((await typeCheck(user, ["toolcrib.config.ts"])).stdout).toContain('"s.get"')

    user.write({
      "toolcrib.config.ts": configOf(["s"], `{ a: { role: tools.role(["s.search"]) } }`),
      "level.ts": `import { compilePolicy, openSession } from "toolcrib/hierarchy"
import policy from "./toolcrib.config.js"
export default openSession(compilePolicy(policy).a, { levels: [{ enabled: ["s.get"] }] }).tools`,
    })
    expect(await load(user, "level.ts")).toEqual(["s.search"])
    user.setScript({ tools: [TOOLS[0], TOOLS[2], tool("new")] })
    await user.toolcrib(["sync"])
    expect((await load(user)).retired).toEqual(["get"])
    user.setScript({ tools: TOOLS })
    await user.toolcrib(["sync"])
    expect((await load(user)).retired).toEqual(["new"])
  })

  test("an edited module is drift, a damaged one needs --accept, and someone else's file is never replaced", async () => {
    const user = await start(GETTER)
    const text = user.read(MODULE)
    user.write({ [MODULE]: text.replace('"destructiveHint"', '"readOnlyHint"') })
    expect(await user.toolcrib(["sync", "--check"])).toMatchObject({ code: 1, stdout: containing("~ put") })
    user.write({ [MODULE]: `${text}\nconsole.log(1)` })
    expect(await user.toolcrib(["sync"])).toMatchObject({ code: 1, stdout: containing("damaged") })
    await user.toolcrib(["sync", "--accept"])
    expect(user.read(MODULE)).toBe(text)
    user.write({ [MODULE]: "export default 1" })
    expect(await user.toolcrib(["sync", "--accept"])).toMatchObject({
      code: 1,
      stderr: containing("did not write"),
    })
    expect(user.read(MODULE)).toBe("export default 1")
  })
})

describe("a gain is never written unseen", () => {
  const ALL = `{ a: { role: tools.server("s") } }`
  const CONFIG = configOf(["s"], ALL)
  const GAIN = "a gains 1 tool: delete"
  const REGISTRY = `import { registry } from "toolcrib"
import s from "./generated/servers/s.ts"
export const tools = registry([s])`
  const over = (file) => `import { definePolicy } from "toolcrib"
import { tools } from "./${file}"
export default definePolicy({ registry: tools, agents: ${ALL} })`

  /** Synced with `get`, and the server has since added `delete`. */
  async function grown(files, ...commands) {
    const user = mcpProject({ s: { toolsFile: "script.json" } }, { tools: [tool("get")] })
    user.write(files)
    for (const args of commands) expect(await user.toolcrib(args)).toMatchObject({ code: 0 })
    user.setScript({ tools: [tool("get"), tool("delete")] })
    return user
  }
  async function expectHeld(user, args, message, module = MODULE) {
    expect(await user.toolcrib(["sync", ...args])).toMatchObject({ code: 1, stdout: containing(message) })
    expect(user.has(module) && user.read(module).includes("delete")).toBe(false)
    expect(await user.toolcrib(["sync", "--accept", ...args])).toMatchObject({ code: 0 })
    expect(user.read(module)).toContain("delete: {")
  }

  test.each([
    ["a registry in JavaScript", { "tools.js": REGISTRY, "toolcrib.config.ts": over("tools.js") }, [], GAIN],
    ["a config in JavaScript", { "p.mjs": CONFIG.replace("s.js", "s.ts") }, ["-c", "p.mjs"], GAIN],
    [
      "JavaScript with a top-level await",
      { "tools.js": `${REGISTRY}\nawait 0`, "toolcrib.config.ts": over("tools.js") },
      [],
      "gains",
    ],
    [
      "a registry that does not follow the module",
      {
        "tools.ts": `import { mcpServer, registry } from "toolcrib"
export const tools = registry([mcpServer("s", ["get"])])`,
        "toolcrib.config.ts": over("tools.ts"),
      },
      [],
      "could not be run with the new tools",
    ],
  ])("with %s", async (_, files, args, message) => {
    await expectHeld(await grown(files, ["sync", ...args]), args, message)
  })

  const UNRELATED = { "toolcrib.config.ts": configOf([], "{}") }
  test.each([{}, UNRELATED])("with a config above --out (%#)", async (more) => {
    const args = ["--out", "pkg/generated"]
    const user = await grown({ "pkg/toolcrib.config.ts": CONFIG, ...more }, ["sync", ...args])
    await expectHeld(user, args, GAIN, `pkg/${MODULE}`)
  })

  test.each([{}, UNRELATED])("with --config forgotten (%#)", async (more) => {
    const user = await grown({ "p.ts": CONFIG, ...more }, ["sync"], ["generate", "-c", "p.ts"])
    await expectHeld(user, [], "Name it with --config")
    user.setScript({ tools: [tool("get")] })
    expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0, stdout: containing("Wrote") })
  })

  test("but with no config and no grants there is nobody to gain", async () => {
    const user = await grown({}, ["sync"])
    expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0, stdout: containing("Wrote") })
  })

  test.each(["", "<<<<<<< HEAD"])("with the module deleted (%#)", async (edit) => {
    const user = await grown({ "toolcrib.config.ts": CONFIG }, ["sync"], ["generate"])
    user.write({ "generated/agents.ts": user.read("generated/agents.ts") + edit })
    rmSync(join(user.root, MODULE))
    await expectHeld(user, [], "its module is missing")
  })

  test("and a first module says who gains", async () => {
    const user = await grown({ "toolcrib.config.ts": CONFIG })
    expect(await user.toolcrib(["sync"])).toMatchObject({
      code: 0,
      stdout: containing("a gains 2 tools: delete, get"),
    })
  })
})

test("--check fails while the config imports a server that is no longer listed", async () => {
  const saved = { toolsFile: "script.json" }
  const user = await synced({ s: saved, gone: saved }, "{}", { tools: TOOLS })
  user.write({ ".mcp.json": JSON.stringify({ mcpServers: { s: saved } }) })
  expect(await user.toolcrib(["sync", "--check"])).toMatchObject({
    code: 1,
    stdout: containing("gone.ts belongs to no listed server, but the config imports it"),
  })
  user.write({ "toolcrib.config.ts": configOf(["s"], "{}") })
  expect(await user.toolcrib(["sync", "--check"])).toMatchObject({ code: 0 })
})

test.each([
  ["", false],
  ['out: "generated"', false],
  ['out: "gene" + "rated"', true],
  ['out: "other", ...{ out: "generated" }', true],
])("with no drift, the config is run only if its text does not give out: %s", async (more, runs) => {
  const user = await synced({ s: { toolsFile: "script.json" } }, "{}", { tools: TOOLS })
  user.write({ "toolcrib.config.ts": `${configOf(["s"], "{}", more)}console.error("it ran")` })
  const { code, stderr } = await user.toolcrib(["sync", "--check"], { spawn: true })
  expect([code, stderr.includes("it ran")]).toEqual([0, runs])
})

test("two entries that differ under one server name get a warning", async () => {
  const { command, args } = scripted()
  const proxy = (agent, ...more) => ({
    command,
    args: [CLI, "proxy", agent, "s", "--", command, ...args, ...more],
  })
  const user = mcpProject({ one: proxy("a"), same: proxy("b"), other: proxy("c", "other.json") })
  const { code, stderr } = await user.toolcrib(["sync"])
  expect([code, stderr.match(/^warning.*/gm)]).toEqual([
    0,
    ['warning: server "s" differs between the entries "one" and "other"; only "one" is asked'],
  ])
})

test("modules go under the policy's out, even while the config lacks them, or under --out", async () => {
  const user = mcpProject({ s: scripted() }, { tools: TOOLS })
  user.write({
    "toolcrib.config.ts": configOf(["s"], "{ a: { role: tools.all } }", 'out: "src/gen"').replace(
      "./generated",
      "./src/gen",
    ),
  })
  expect((await user.toolcrib(["sync"])).stdout).toContain("Wrote src/gen/servers/s.ts")
  user.write({ "src/gen/servers/gone.ts": "" })
  expect(await user.toolcrib(["sync", "--check"], { cwd: "src" })).toMatchObject({
    code: 0,
    stdout: containing("gone.ts belongs to no"),
  })
  expect((await user.toolcrib(["sync", "--out", "other"])).stdout).toContain("Wrote other/servers/s.ts")
})

test("hostile names and descriptions stay text, in the module and on the terminal", async () => {
  const pieces = [
    "*/",
    "/*",
    "*",
    "/",
    '"',
    "'",
    "`",
    "\\",
    "\n",
    "\r",
    "\u2028",
    "\u001b[2J",
    "\u202e",
    "\ud800",
    "@ts-expect-error",
    "process.exit(9)",
    "a",
  ]
  const text = fc
    .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 })
    .map((parts) => parts.join(""))
  const random = fc.sample(fc.tuple(text, text, text), { seed: 5, numRuns: 300 })
  const tools = [
    ...random.map(([name, description, argument], at) =>
      tool(`${at}_${name}`, { description, ...withArgs(argument) }),
    ),
    ...["__proto__", "constructor", "1"].map((name) => tool(name)),
  ]
  const user = mcpProject({ "../s": scripted() })
  await user.toolcrib(["sync"])
  user.setScript({
    tools: [
      ...tools,
      tool(""),
      tool("*"),
      tool("a.b"),
      tool("a_b"),
      tool("twice"),
      tool("twice", READ_ONLY),
      null,
      { name: 1 },
    ],
  })
  const { code, stdout, stderr } = await user.toolcrib(["sync"])
  expect([code, stderr.match(/left out/g).length]).toEqual([0, 4])
  expect(stdout + stderr).not.toMatch(/[^\n -~]/)

  const file = "generated/servers/___s.ts"
  expect(readdirSync(join(user.root, "generated"), { recursive: true })).toEqual([
    "servers",
    "servers/___s.ts",
  ])
  const loaded = await load(user, file)
  expect(Object.keys(loaded.tools).sort()).toEqual(tools.map(({ name }) => name).sort())
  expect(await typeCheck(user, [file])).toMatchObject({ code: 0, stdout: "" })
  expect(await user.toolcrib(["sync", "--check"])).toMatchObject({ code: 0 })
})

describe("a server that fails", () => {
  sideBySide(
    "is named, keeps its file and leaves no process, while the others go on",
    [
      ["hangs", { ignore: ["initialize"] }, "did not list its tools within 3 s"],
      ["hangs on the list", { ignore: ["tools/list"] }, "did not list its tools within 3 s"],
      ["repeats a cursor", { cursor: "same" }, "pages forever"],
      ["pages without end", { cursor: "endless" }, "pages forever"],
      [
        "lists too many tools",
        { tools: Array.from({ length: 20_001 }, (_, at) => ({ name: `t${at}` })) },
        "lists more than 20000 tools",
      ],
    ],
    async (script, message) => {
      const user = await synced(
        { s: { toolsFile: "script.json" }, other: { toolsFile: "script.json" } },
        "{}",
        {
          tools: TOOLS,
        },
      )
      const before = user.read(MODULE)
      const shell = {
        command: "sh",
        args: ["-c", '"$0" "$@"; true', process.execPath, ...scripted("bad.json").args],
      }
      user.write({
        "bad.json": JSON.stringify({ tools: [], stubborn: true, quiet: true, ...script }),
        ".mcp.json": JSON.stringify({ mcpServers: { s: shell, other: { toolsFile: "script.json" } } }),
      })
      expect(
        await user.toolcrib(["sync", "--accept", "--timeout", script.ignore ? "3" : "40"]),
      ).toMatchObject({
        code: 2,
        stdout: containing("other: 3 tools"),
        stderr: containing(`server "s" ${message}`),
      })
      expect([user.read(MODULE), user.started().length]).toEqual([before, 2])
      await eventually(() => expect(user.running()).toEqual([]))
    },
  )

  test("is told apart by cause", async () => {
    const [closed, locked, silent] = await Promise.all([
      listen(),
      listen((_, response) => response.writeHead(401).end()),
      listen(() => {}),
    ])
    closed.close()
    const crash = { command: process.execPath, args: ["-e", "throw new Error('no database')"] }
    const user = mcpProject({
      crash,
      absent: { command: "./absent" },
      closed: closed.entry,
      locked: locked.entry,
      silent: silent.entry,
    })
    const { code, stderr } = await user.toolcrib(["sync", "--timeout", "3"])
    expect([code, user.has("generated")]).toEqual([2, false])
    for (const cause of [
      /"crash" exited with code 1.*\| Error: no database/s,
      /"absent" could not be started/,
      /"closed" could not be reached/,
      /"locked" answered HTTP 401/,
      /"silent" did not list/,
    ]) {
      expect(stderr).toMatch(cause)
    }
  })

  test("is ended by Ctrl-C too, and servers are asked side by side", async () => {
    const user = mcpProject({ a: scripted(), b: scripted() }, { stubborn: true, ignore: ["initialize"] })
    const child = spawn(process.execPath, [CLI, "sync"], {
      cwd: user.root,
      env: cleanEnv(user.root),
      stdio: "ignore",
    })
    await eventually(() => expect(user.running()).toHaveLength(4))
    child.kill("SIGINT")
    await once(child, "exit")
    await eventually(() => expect(user.running()).toEqual([]))
  })
})

describe(".mcp.json", () => {
  const variable = (text) => `\${${text}}`

  test("variables are expanded in commands, arguments, env, URLs and headers", async () => {
    const http = await notesOverHttp()
    const user = mcpProject(
      {
        s: {
          command: variable("SHELL_NAME"),
          args: ["-c", '"$0" "$1" "$SCRIPT"', process.execPath, variable("SERVER")],
          env: { SCRIPT: variable("UNSET:-script.json") },
        },
        web: {
          type: "http",
          url: variable("URL"),
          headers: { Authorization: `Bearer ${variable("T")}`, Other: variable("MISSING") },
        },
      },
      { tools: TOOLS },
    )
    const env = { SHELL_NAME: "sh", SERVER: scripted().args[0], URL: http.url, T: "abc" }
    expect(await user.toolcrib(["sync"], { env })).toMatchObject({
      code: 0,
      stdout: containing("s: 3 tools"),
      stderr: containing("MISSING}, which is not set"),
    })
    expect(http.requests[0].headers).toMatchObject({
      authorization: "Bearer abc",
      other: variable("MISSING"),
    })
  })

  test("no secret is written or printed, even by a server that repeats them", async () => {
    const kinds = ["variable", "env", "flag", "inherited", "header", "query", "login"]
    const secret = Object.fromEntries(kinds.map((kind) => [kind, `${kind}-0123456789abcdef`]))
    const all = Object.values(secret).join(" ")
    const http = await listen((_, response) => response.writeHead(500).end(all))
    const user = mcpProject(
      {
        s: { ...scripted(), env: { SETTING: secret.env } },
        crash: {
          command: process.execPath,
          args: [
            "-e",
            `console.error("${all}")`,
            "--",
            variable("V"),
            "--api-key",
            secret.flag,
            `postgres://me:${secret.login}@db/x`,
          ],
          env: { SETTING: secret.env, TOOLSETS: "issues" },
        },
        web: {
          type: "http",
          url: `${http.url}?k=${secret.query}`,
          headers: { Authorization: `Bearer ${secret.header}` },
        },
      },
      { tools: [tool("get", { description: `${all} issues` }), tool(`get_${secret.env}`)] },
    )
    const { stdout, stderr } = await user.toolcrib(["sync"], {
      env: { V: secret.variable, MY_TOKEN: secret.inherited },
    })
    expect(stdout + stderr + user.read(MODULE)).not.toContain("0123456789")
    expect([stderr, user.read(MODULE)]).toEqual([containing("| [hidden]"), containing("[hidden] issues */")])
  })

  const NAMES = [
    "s3_list_objects_v2",
    "k8s-get-pods-v1beta1",
    "route53.list_zones_2024",
    "text2sql_run_query",
    "convert_pdf2docx",
    "base64url_encode_text",
    "getEC2InstanceStatus",
    "list_iso27001_controls",
  ]
  const TOKEN = "xK9mQ2vLp8RtZ4wNb7Yc"
  const saved = (env) => ({ toolsFile: "script.json", env })
  const toolsIn = (user, file = MODULE) => user.read(file).match(/(?<=^ {2}"?)[\w.-]+(?="?: \{$)/gm)

  test.each([...NAMES.map((name) => [name]), [NAMES.join(",")], [NAMES.join("\n")], [JSON.stringify(NAMES)]])(
    "the setting ENABLED_TOOLS=%j is no secret",
    async (value) => {
      const description = `See ${NAMES.join(" and ")}.`
      const tools = NAMES.map((name) => tool(name, { description }))
      const user = await synced({ s: saved({ ENABLED_TOOLS: value }) }, "{}", { tools })
      expect(toolsIn(user)).toEqual(NAMES.toSorted())
      expect(user.read(MODULE)).toContain(description)
    },
  )

  test("nor is a setting that names an argument, or that the tools' names begin with", async () => {
    const env = { SORT_BY: "iso27001_control_id", PREFIX: "acme_prod_eu_west_1" }
    const tools = [tool("acme_prod_eu_west_1_get", withArgs(env.SORT_BY))]
    expect(toolsIn(await synced({ s: saved(env) }, "{}", { tools }))).toEqual([tools[0].name])
  })

  test.each([
    ["PASSWORD", tool(TOKEN), "[hidden]"],
    ["API_KEY", tool("get", withArgs(TOKEN)), "get"],
    ["WORKSPACE", tool(`get_${TOKEN}`), "get_[hidden]"],
  ])(
    "a token from %s in a name leaves that tool out, and the warning names both",
    async (variable, leaky, shown) => {
      const tools = [leaky, tool("put", { description: `Not ${TOKEN}.` })]
      const user = mcpProject({ s: saved({ [variable]: TOKEN }) }, { tools })
      const { stderr } = await user.toolcrib(["sync"])
      expect(stderr).toContain(
        `from "${variable}" in the name or an argument's name of tool "${shown}", which is left out`,
      )
      expect(toolsIn(user)).toEqual(["put"])
      expect(stderr + user.read(MODULE)).not.toContain(TOKEN)
    },
  )

  test("one server's env leaves no tool of another out", async () => {
    const servers = { other: saved({ AUTH_TOOLS: NAMES[3], MODE: NAMES[4] }), s: saved({}) }
    const names = [`my_${NAMES[4]}`, NAMES[3]]
    const user = await synced(servers, "{}", { tools: names.map((name) => tool(name)) })
    expect([toolsIn(user), toolsIn(user, "generated/servers/other.ts")]).toEqual([names, null])
  })

  test("an entry with a command, a url and no type is started, as Claude starts it", async () => {
    const user = mcpProject({ s: { ...scripted(), url: "unused" } }, { tools: TOOLS })
    expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0, stdout: containing("s: 3 tools") })
  })

  test.each([
    ["a result", { tools: TOOLS }, 0],
    ["a response", { jsonrpc: "2.0", id: 1, result: { tools: TOOLS } }, 0],
    ["a bare list", TOOLS, 0],
    ["one page of several", { tools: TOOLS, nextCursor: "2" }, 1],
    ["something else", { error: {} }, 1],
  ])("a toolsFile that holds %s is read in place of the server", async (_, saved, code) => {
    const user = mcpProject({ s: { ...scripted(), toolsFile: "saved.json" } })
    user.write({ "saved.json": `\uFEFF${JSON.stringify(saved)}\r\n` })
    const told = code === 0 ? { stdout: containing("s: 3 tools") } : { stderr: containing("saved.json") }
    expect(await user.toolcrib(["sync"])).toMatchObject({ code, ...told })
    expect(user.started()).toEqual([])
  })

  test("an entry behind the proxy is synced from the server itself", async () => {
    const user = await synced({ s: scripted() }, `{ a: { role: tools.role(["s.get"]) } }`, { tools: TOOLS })
    const { command, args } = scripted()
    const proxy = (...more) => ({ command, args: [CLI, "proxy", "--resources", "a", "s", ...more] })
    const check = (mcpServers) => {
      user.write({
        "servers.json": JSON.stringify({ mcpServers: { s: scripted() } }),
        ".mcp.json": JSON.stringify({ mcpServers }),
      })
      return user.toolcrib(["sync", "--check"])
    }
    const current = { code: 0, stdout: "s: 3 tools, up to date.\n" }
    expect(await check({ s: proxy("--", command, ...args) })).toMatchObject(current)
    expect(await check({ s: proxy("--ledger", "one.json", "--", command, ...args) })).toMatchObject(current)
    // An entry is read without the command's own parser, so it must know each option of the help.
    const { stdout: help } = await user.toolcrib(["proxy", "--help"])
    const options = [...help.matchAll(/^ {2}(--[\w-]+)( <)?/gm)].flatMap(([, flag, takes]) =>
      takes ? [flag, "servers.json"] : flag,
    )
    expect(options).toContain("--session")
    expect(await check({ s: proxy(...options, "--", command, ...args) })).toMatchObject(current)
    expect(await check({ s: proxy("--mcp-config", "servers.json") })).toMatchObject(current)
    expect(await check({ guarded: proxy(), s: scripted() })).toMatchObject(current)
    expect(await check({ s: proxy() })).toMatchObject({ code: 1, stderr: containing("no server behind it") })
    const wrapped = { command: "sh", args: ["-c", '"$0" "$1" proxy a s -- "$0" "$2"', command, CLI, ...args] }
    expect(await check({ s: wrapped })).toMatchObject({
      code: 2,
      stderr: containing("where the server itself is needed"),
    })
  })

  test.each([
    ['{ "mcpServers": {\n  "s": { "command": secret } } }', /\.mcp\.json:2:21 {2}it is not JSON/],
    ['{ "servers": {} }', /expected an object "mcpServers"/],
    ['{ "mcpServers": { "s": {}, "s": {} } }', /"s" is listed twice/],
    ['{ "mcpServers": { "a.b": {}, "A_b": {} } }', /would share a file/],
    [
      '{ "mcpServers": { "s": { "command": "x",\n"args": "secret" } } }',
      /\.mcp\.json:2:9 {2}server "s" needs a list/,
    ],
    ['{ "mcpServers": { "s": { "type": "sse", "url": "secret" } } }', /toolsFile/],
    ['{ "mcpServers": { "s": { "type": "http", "url": "secret" } } }', /needs an http or https url/],
    ['{ "mcpServers": { "s": { "url": "secret" } } }', /a url but no type.*Add "type": "http"/s],
    ['{ "mcpServers": { "s": { "url": "secret", "toolsFile": "a" } } }', /a url but no type/],
    ["[".repeat(100_000), /nested too deeply/],
  ])("a wrong file is told by place, without its values (%#)", async (text, message) => {
    const user = mcpProject({})
    user.write({ ".mcp.json": text })
    const { code, stderr } = await user.toolcrib(["sync"])
    expect([code, stderr]).toEqual([1, expect.stringMatching(message)])
    expect(stderr).not.toContain("secret")
  })

  test("random entries give findings, never a stack", async () => {
    const value = fc.oneof(
      fc.constantFrom("http", "stdio", "", "\0", [], {}, ["toolcrib", "proxy", "a", "b"]),
      fc.jsonValue({ maxDepth: 2 }),
    )
    const command = fc.constantFrom("./absent", "./package.json/x", "", "\0", 1, null, {}, [{}])
    const entry = fc.record(
      { command, type: value, args: value, env: value, url: command, headers: value, toolsFile: command },
      { requiredKeys: [] },
    )
    const entries = fc.sample(fc.oneof(entry, entry, value), { seed: 5, numRuns: 400 })
    const user = mcpProject(Object.fromEntries(entries.map((each, at) => [`s${at}`, each])))
    const { code, stderr } = await user.toolcrib(["sync"])
    expect([code, user.has("generated")]).toEqual([2, false])
    expect(stderr).not.toMatch(/^\s+at |TypeError|undefined/m)
  })
})
