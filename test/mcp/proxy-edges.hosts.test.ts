import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { json } from "node:stream/consumers"
import { setTimeout } from "node:timers/promises"
import { pathToFileURL } from "node:url"
import { expect, onTestFinished, test } from "vitest"
import { CLI, cleanEnv, REPOSITORY } from "../support/project.js"
import {
  eventually,
  handDeclared,
  listen,
  mcpProject,
  rawProxy,
  scripted,
  sideBySide,
  spawnedProxy,
  tool,
} from "./support.js"

const LEAKY = join(REPOSITORY, "test/mcp/servers/leaky.js")
const TOKEN = "made-up-0123456789"

function launch(user, args) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd: user.root,
    env: cleanEnv(user.root),
  })
  onTestFinished(() => void child.kill())
  let stderr = ""
  child.stderr.on("data", (text) => {
    stderr += text
  })
  return { child, ended: once(child, "close").then(([code]) => ({ code, stderr })) }
}

/** In this process. The proxy's client keeps its end open, so that it ends with its server. */
async function run(user, args, env = {}) {
  if (args[0] !== "proxy") return user.toolcrib(args, { env })
  const proxy = rawProxy(user, args.slice(1), env)
  return { code: await proxy.exited, stderr: proxy.stderr }
}

test.each([
  [["sync", "--check"], 1],
  [["proxy", "nobody", "s"], 2],
  [["generate"], 0],
  [["generate", "--watch"], 0],
])("with nobody reading, %j ends with %i", async (args, code) => {
  const { child, ended } = launch(handDeclared(scripted()), args)
  child.stdout.destroy()
  child.stderr.destroy()
  expect((await ended).code).toBe(code)
})

test("generate --watch ends at its next output once its reader has gone", async () => {
  const { child, ended } = launch(handDeclared(scripted()), ["generate", "--watch"])
  await once(child.stdout, "data")
  child.stdout.destroy()
  expect(await ended).toEqual({ code: 0, stderr: "" })
})

sideBySide(
  "the proxy ends with its stubborn server",
  [
    ["its reader goes", 0, (proxy) => proxy.child.stdout.destroy() && proxy.write({ id: 1, method: "ping" })],
    ["it gets SIGQUIT", 0, (proxy) => proxy.child.kill("SIGQUIT")],
    ["it gets SIGTERM", 0, (proxy) => proxy.child.kill()],
    ["its client closes its end", 0, (proxy) => proxy.child.stdin.end()],
    ["it gets SIGALRM", 142, (proxy) => proxy.child.kill("SIGALRM")],
  ],
  async (code, end) => {
    const user = handDeclared(scripted(), { stubborn: true })
    const proxy = spawnedProxy(user, ["a", "s"])
    await proxy.request("ping")
    expect(user.running()).toHaveLength(2)
    end(proxy)
    expect(await proxy.exited).toBe(code)
    await eventually(() => expect(user.running()).toEqual([]))
  },
)

sideBySide(
  "with its output full and unread, the proxy ends",
  [
    ["stderr, and its client closes its end", "stderr", (child) => child.stdin.end()],
    ["stderr, and SIGTERM", "stderr", (child) => child.kill()],
    ["stdout, and SIGTERM", "stdout", (child) => child.kill()],
  ],
  async (stream, end) => {
    const user = handDeclared(scripted())
    const proxy = spawnedProxy(user, ["a", "s"])
    onTestFinished(() => void proxy.child.kill("SIGKILL"))
    proxy.child[stream].removeAllListeners("data").pause()
    // Each is answered on stdout and logged on stderr.
    proxy.write("junk\n".repeat(20_000))
    proxy.write({ id: 1, method: "ping" })
    await eventually(() => expect(user.received()).toHaveLength(1))
    end(proxy.child)
    await eventually(() => expect(proxy.child.exitCode).toBe(0))
  },
)

test("a client that closes its end and reads late gets the whole answer", async () => {
  const user = handDeclared(scripted())
  const proxy = spawnedProxy(user, ["a", "s"])
  proxy.child.stdout.pause()
  const answer = proxy.call("get", { large: 3_000_000 })
  proxy.child.stdin.end()
  await eventually(() => expect([user.received().length, user.running()]).toEqual([2, []]))
  await setTimeout(1000)
  proxy.child.stdout.resume()
  expect((await answer).result.content[0].text).toHaveLength(3_000_000)
})

const TELLS = ["-c", 'echo "$CLAUDE_PROJECT_DIR" > told']

test.each([
  ["sync", ["sync"], {}, undefined, undefined],
  ["sync, within another project,", ["sync"], {}, "/other", undefined],
  ["sync, where the entry sets it,", ["sync"], { CLAUDE_PROJECT_DIR: "/mine" }, undefined, "/mine"],
  ["the proxy", ["proxy", "a", "s"], {}, undefined, undefined],
  ["the proxy, given the command,", ["proxy", "a", "s", "--", "sh", ...TELLS], {}, undefined, undefined],
  ["the proxy, started by Claude,", ["proxy", "a", "s"], {}, "/claude", "/claude"],
])("%s gives a server CLAUDE_PROJECT_DIR as Claude would", async (_, args, env, inherited, told) => {
  const user = handDeclared({ command: "sh", args: TELLS, env })
  await run(user, args, { CLAUDE_PROJECT_DIR: inherited })
  expect(user.read("told")).toBe(`${told ?? user.root}\n`)
})

test("SIGQUIT to sync leaves no server", async () => {
  const user = handDeclared(scripted(), { stubborn: true, ignore: ["initialize"] })
  const { child, ended } = launch(user, ["sync"])
  await eventually(() => expect(user.running()).toHaveLength(2))
  child.kill("SIGQUIT")
  await ended
  await eventually(() => expect(user.running()).toEqual([]))
})

const ARGS = [
  ["postgres://u:p%40ss-one@db.invalid/db"],
  ["--pat", "fake-two"],
  ["--config", '{"deep":{"apiKey":"fake-three"}}'],
  ["--header=X-Mine: Bearer fake-4444"],
  ["run --token fake-five --verbose"],
].flat()
const ENV = {
  API_TOKEN: "fake-six",
  OPENAPI_MCP_HEADERS: '{"Authorization":"Bearer fake-seven"}',
  CONNECTION: "Server=db;Password=fake-eight;Pooling=true",
  PRIVATE_KEY: "fake-nine\nfake-ten",
  LOGIN: `Basic ${btoa("u:fake-eleven")}`,
}
const INHERITED = { DATABASE_URL: "mongodb://u:fake%2Ftwelve@a.invalid:1,b.invalid:2/db" }
const SAID =
  "p@ss-one p%40ss-one fake-two fake-three fake-4444 fake-five fake-six fake-seven fake-eight fake-nine fake-ten fake-eleven fake/twelve".split(
    " ",
  )

test.each([
  ["sync", ["sync"], {}],
  ["the proxy", ["proxy", "a", "s"], {}],
  ["the proxy, given the command,", ["proxy", "a", "s", "--", process.execPath, LEAKY, ...ARGS], ENV],
])("%s prints no secret that a server logs", async (_, args, env) => {
  const user = handDeclared({ command: process.execPath, args: [LEAKY, ...ARGS], env: ENV })
  user.write({ "said.json": JSON.stringify(["--verbose\n", ...SAID.map((secret) => ` ${secret}`)]) })
  const { stderr } = await run(user, args, { ...INHERITED, ...env })
  expect(stderr).toContain("--verbose\n")
  expect(stderr).toContain(`${" [hidden]".repeat(SAID.length)}\n`)
})

test("the proxy leaves out an endless line of a log, and goes on with the next", async () => {
  const user = handDeclared({ command: process.execPath, args: [LEAKY] })
  user.write({ "said.json": JSON.stringify(["x".repeat(3_000_000), "\nnext line\n"]) })
  const { stderr } = await run(user, ["proxy", "a", "s"])
  expect(stderr).toMatch(/^toolcrib: Left out a line .*\nnext line\n/)
})

test.each([
  { ...scripted(), env: { OPENAPI_MCP_HEADERS: `{"Authorization":"Bearer ${TOKEN}"}` } },
  { type: "sse", toolsFile: "script.json", headers: { Authorization: `Bearer ${TOKEN}` } },
  { toolsFile: "script.json", env: { MINE: TOKEN } },
  { type: "http", toolsFile: "script.json", url: `https://example.invalid/?key=${TOKEN}` },
  { toolsFile: "script.json", args: ["--pat", TOKEN] },
])("no module holds the secret of entry %#", async (entry) => {
  const user = mcpProject({ s: entry }, { tools: [tool("get", { description: `Uses ${TOKEN} here.` })] })
  expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0 })
  expect(user.read("generated/servers/s.ts")).toContain("Uses [hidden] here.")
})

test("errors and log entries lose their secrets, and results do not", async () => {
  const env = { API_TOKEN: TOKEN, PIN: "12345678", FORMAT: "message" }
  const proxy = rawProxy(handDeclared({ ...scripted(), env }), ["a", "s"])
  const messages = (text, pin) => [
    {
      jsonrpc: "2.0",
      method: "notifications/message",
      params: { level: "info", logger: text, data: { text, [text]: 1 } },
    },
    {
      jsonrpc: "2.0",
      id: 1,
      error: { code: 5, message: `bad ${text}`, data: [{ text, pin, [`for ${text}`]: { [text]: 1 } }] },
    },
  ]
  const lines = [
    `${TOKEN} is no JSON`,
    ...messages(TOKEN, 12345678).map((message) => JSON.stringify(message)),
  ]
  proxy.write({ id: 1, method: "ping", params: { silent: true, lines } })
  await eventually(() => expect(proxy.others()).toEqual(messages("[hidden]", "[hidden]")))
  expect(proxy.stderr).not.toContain(TOKEN.slice(0, 7))
  const result = JSON.stringify({ jsonrpc: "2.0", id: 2, result: { text: TOKEN } })
  proxy.write({ id: 2, method: "ping", params: { silent: true, lines: [result] } })
  await eventually(() => expect(proxy.lines.at(-1)).toBe(result))
})

async function answering(answer, events = false, delay = 0) {
  const { entry } = await listen(async (request, response) => {
    const text = JSON.stringify({ jsonrpc: "2.0", ...answer(await json(request)) })
    response.setHeader("content-type", events ? "text/event-stream" : "application/json")
    if (events) response.flushHeaders()
    await setTimeout(delay)
    response.end(events ? `event: message\ndata: ${text}\n\n` : text)
  })
  return handDeclared({ ...entry, headers: { Authorization: `Bearer ${TOKEN}` } })
}

test.each([
  ["its id", ({ id }) => id, false],
  ["a null id", () => null, false],
  ["no id", () => undefined, false],
  ["a null id, in an event", () => null, true],
])("an HTTP 200 error with %s is passed on, less its secret", async (_, idOf, events) => {
  const error = { code: -32001, message: `bad token Bearer ${TOKEN}` }
  const user = await answering((request) => ({ id: idOf(request), error }), events)
  const answer = await rawProxy(user, ["a", "s"]).request("ping")
  expect(answer.error).toEqual({ code: -32001, message: "bad token [hidden]" })
  expect((await user.toolcrib(["sync"])).stderr).toContain("bad token [hidden]")
})

test("an HTTP answer that is no message is told in a line", async () => {
  const proxy = rawProxy(await answering(() => ({ ok: false })), ["a", "s"])
  expect((await proxy.request("ping")).error.message).toBe('Server "s" gave an answer that is not valid MCP.')
})

sideBySide(
  "an HTTP call outlasts the time limits of fetch",
  [
    ["JSON", false],
    ["events", true],
  ],
  async (events) => {
    const hasty = `import { Agent, setGlobalDispatcher } from "${pathToFileURL(join(REPOSITORY, "node_modules/undici/index.js"))}"
    setGlobalDispatcher(new Agent({ headersTimeout: 1, bodyTimeout: 1 }))`
    const result = { text: "x".repeat(200_000) }
    const user = await answering(({ id }) => ({ id, result }), events, 2000)
    const proxy = spawnedProxy(
      user,
      ["a", "s"],
      ["--import", `data:text/javascript,${encodeURIComponent(hasty)}`],
    )
    expect((await proxy.request("ping")).result).toEqual(result)
  },
)

const SERVER = [process.execPath, ...scripted().args]

test.each([
  [["npx", "-p", "toolcrib", "toolcrib", "proxy", "a", "s", "--", ...SERVER]],
  [["npm", "exec", "toolcrib", "--", "proxy", "a", "s", "--", ...SERVER]],
  [["toolcrib", "proxy", "a", "s", ...SERVER]],
  [["toolcrib", "proxy", "--prompts", "a", "s", SERVER[0], "--", "--no-warnings", SERVER[1]]],
])("sync finds the server behind proxy command %#", async ([command, ...args]) => {
  const user = mcpProject({ front: { command, args } }, { tools: [tool("get")] })
  expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0 })
  expect(user.read("generated/servers/s.ts")).toContain("Does get.")
})

test("sync refuses an option that the proxy would, and does not run the server without it", async () => {
  const user = mcpProject({ s: { command: "toolcrib", args: ["proxy", "a", "s", ...SERVER, "--safe"] } })
  expect((await user.toolcrib(["sync"])).stderr).toContain('gives the proxy "--safe"')
  expect(user.started()).toEqual([])
})
