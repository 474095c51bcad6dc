import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs"
import { join } from "node:path"
import { PassThrough } from "node:stream"
import { setTimeout as sleep } from "node:timers/promises"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { main } from "../../dist/bin/main.js"
import { cleanEnv, temporaryFolder } from "../support/project.js"
import { authorizationServer, protectedServer } from "./oauth-server.js"
import { eventually, handDeclared, listen, rawProxy } from "./support.js"

const containing = (text) => expect.stringContaining(text)
const SIGN_IN = "needs you to sign in: run toolcrib sync in a terminal"

/** The address to which the authorization server sends the browser back. */
async function approve(address) {
  const back = new URL((await fetch(address, { redirect: "manual" })).headers.get("location"))
  back.hostname = "127.0.0.1"
  return back
}
const browse = async (address) => fetch(await approve(address))

async function setUp({ entry = {}, server: state, ...options } = {}) {
  const authority = await authorizationServer(options)
  const server = await protectedServer(authority, state)
  const user = handDeclared({ ...server.entry, ...entry })
  const home = temporaryFolder()
  const folder = join(home, ".toolcrib/oauth")
  const list = (mcpServers) => user.write({ ".mcp.json": JSON.stringify({ mcpServers }) })

  /** sync in a terminal, where `person` is given each address that it shows. */
  async function sync({ person = browse, args = [], env = {}, isTTY = true } = {}) {
    const [stdin, out] = [0, 1].map(() => Object.assign(new PassThrough(), { isTTY }))
    const visits = []
    let said = ""
    out.on("data", (text) => {
      said += text
      const [, address] = /^ {2}(http\S+)$/m.exec(text) ?? []
      if (address) visits.push(person(address, stdin))
    })
    const variables = cleanEnv(home, { BROWSER: "true", NO_COLOR: "1", ...env })
    const code = await main(["sync", ...args], {
      cwd: user.root,
      env: variables,
      stdin,
      stdout: out,
      stderr: out,
    })
    await Promise.all(visits)
    return { code, said, visits: visits.length }
  }
  const proxy = (...args) => rawProxy(user, ["a", "s", ...args], { HOME: home })
  const file = () => join(folder, readdirSync(folder)[0])
  return { authority, server, user, home, folder, file, list, sync, proxy }
}

const got = { result: { content: [{ text: "got" }] } }
const textOf = async (answer) => JSON.stringify(await answer)

describe("sync", () => {
  test("signs in once, and keeps the tokens for their owner alone", async () => {
    const { authority, server, user, folder, file, sync } = await setUp({
      entry: { headers: { "X-Gate": "gate-key" } },
    })
    const first = await sync()
    expect(first).toMatchObject({ code: 0, visits: 1, said: containing("s: 1 tool") })
    expect(authority.asked).toMatchObject([{ scopes: ["read"], resource: new URL(server.url) }])
    expect([folder, file()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600])
    expect([readdirSync(folder).length, user.has(".toolcrib")]).toEqual([1, false])
    expect(user.read("generated/servers/s.ts")).toContain("For [hidden].")
    for (const token of authority.issued) expect(first.said).not.toContain(token)
    expect(server.requests.filter(({ headers }) => !headers["x-gate"])).toEqual([])
    expect(authority.requests.filter(({ headers }) => headers["x-gate"] || headers.authorization)).toEqual([])

    authority.expire()
    expect(await sync({ isTTY: false, args: ["--accept"] })).toMatchObject({ code: 0, visits: 0 })
    authority.revoke()
    expect(await sync({ args: ["--accept"] })).toMatchObject({ code: 0, visits: 1 })
    writeFileSync(file(), "{ damaged")
    expect(await sync({ args: ["--accept"] })).toMatchObject({ code: 0, visits: 1 })
  })

  test.each([0, 20, 700])(
    "signs in once for two entries with one URL, if one is refused %i ms later",
    async (ms) => {
      const { server, list, sync } = await setUp()
      list({ s: server.entry, t: { ...server.entry, headers: { "X-Delay": `${ms}` } } })
      expect(await sync()).toMatchObject({ code: 0, visits: 1 })
    },
  )

  test("does not ask again after a failure that only followed a refresh", async () => {
    const { authority, server, sync } = await setUp()
    await sync()
    authority.expire()
    server.fails = true
    expect(await sync()).toMatchObject({ code: 2, visits: 0, said: containing("HTTP 500") })
    const inTerminal = server.failures
    await sync({ isTTY: false })
    expect(server.failures).toBe(2 * inTerminal)
  })

  test("with no terminal says what to run, and registers nothing", async () => {
    const { authority, sync } = await setUp()
    expect(await sync({ isTTY: false })).toMatchObject({
      code: 2,
      visits: 0,
      said: containing(`"s" ${SIGN_IN}`),
    })
    expect(authority.requests.filter(({ method }) => method !== "GET")).toEqual([])
  })

  test("waits past its timeout, ignores a wrong state, and takes a pasted address", async () => {
    const { sync } = await setUp()
    async function person(address, stdin) {
      const back = await approve(address)
      const forged = new URL("?code=forged&state=guess", back)
      expect((await fetch(forged)).status).toBe(400)
      await sleep(2100)
      stdin.write(`${forged}\n${back}\n`)
    }
    const { code, said } = await sync({ person, args: ["--timeout", "2"] })
    expect([code, said]).toEqual([0, containing("That is not the address")])
  })

  test("gives up after five minutes, and stops listening", async () => {
    const { sync } = await setUp()
    const timers = vi.spyOn(globalThis, "setTimeout")
    onTestFinished(() => timers.mockRestore())
    let back: URL | undefined
    async function person(address) {
      back = await approve(address)
      timers.mock.calls.find(([, ms]) => ms === 300_000)[0]()
    }
    expect(await sync({ person })).toMatchObject({
      code: 2,
      said: containing("nobody signed in within 5 minutes"),
    })
    await expect(fetch(back)).rejects.toThrow()
  })

  test("gives the browser the address as one argument", async () => {
    const { authority, home, sync } = await setUp()
    const [browser, seen] = [join(home, "browser"), join(home, "seen")]
    writeFileSync(browser, `#!/bin/sh\nprintf '%s\\n' "$@" > '${seen}'`, { mode: 0o700 })
    async function person(address) {
      await eventually(() => expect(readFileSync(seen, "utf8")).toBe(`${address}\n`))
      await browse(address)
    }
    await sync({ person, env: { BROWSER: browser } })
    expect(authority.issued).toHaveLength(2)
  })

  test.each([
    [
      "a page that is not https",
      { metadata: { authorization_endpoint: "file:///nothing" } },
      "OAuth needs https",
    ],
    ["another issuer's metadata", { metadata: { issuer: "https://other.invalid" } }, "ssuer mismatch"],
    ["a server that registers no clients", { registers: false }, "set oauth.clientId and oauth.callbackPort"],
    [
      "an entry with its own Authorization",
      { entry: { headers: { authorization: "Bearer old" } } },
      "answered HTTP 401",
    ],
  ])("shows no address for %s", async (_, options, message) => {
    const { sync } = await setUp(options)
    expect(await sync()).toMatchObject({ code: 2, visits: 0, said: containing(message) })
  })

  test("stores no token after a refusal, or an answer from another issuer", async () => {
    const { authority, sync } = await setUp()
    const person = async (address) => fetch(`${await approve(address)}&iss=https://other.invalid`)
    expect(await sync({ person })).toMatchObject({ code: 2, said: containing("ssuer mismatch") })
    authority.denies = true
    expect(await sync()).toMatchObject({ code: 2, said: containing('answered "access_denied"') })
    expect(authority.issued).toEqual([])
  })

  test("gives no token to another URL, other settings or another issuer", async () => {
    const { authority, server, list, sync } = await setUp()
    await sync()
    server.requests.length = 0
    list({
      s: { ...server.entry, url: `${server.url}?other` },
      t: { ...server.entry, oauth: { scopes: "read" } },
      u: { ...server.entry, oauth: { authServerMetadataUrl: `${authority.issuer}elsewhere` } },
    })
    expect((await sync({ isTTY: false })).said.split(SIGN_IN)).toHaveLength(4)
    expect(server.requests.filter(({ headers }) => headers.authorization)).toEqual([])

    list({ s: server.entry })
    server.authority = await authorizationServer()
    expect(await sync({ args: ["--accept"] })).toMatchObject({ code: 0, visits: 1 })
    expect(server.authority.refreshes).toBe(0)
  })

  test("follows no redirect to another origin with a token", async () => {
    const { authority, server, sync } = await setUp()
    await sync()
    const other = await listen((_, response) => response.end())
    server.movedTo = other.url
    expect(await sync()).toMatchObject({ code: 2, said: containing("HTTP 307") })
    expect([other.requests, authority.refreshes]).toEqual([[], 0])
  })
})

describe("the oauth field", () => {
  test("names a client, its port and its scopes, and the secret is kept", async () => {
    const free = await listen()
    free.close()
    const callbackPort = Number(new URL(free.url).port)
    const redirectUri = `http://localhost:${callbackPort}/callback`
    const { authority, server, list, sync } = await setUp({
      registers: false,
      clients: [{ client_id: "ours", client_secret: "hush-hush", redirect_uris: [redirectUri] }],
      metadata: { scopes_supported: ["offline_access"] },
    })
    const oauth = { clientId: "ours", callbackPort, scopes: "write" }
    list({ s: { ...server.entry, oauth }, t: { ...(await protectedServer(authority)).entry, oauth } })
    const { said } = await sync({ env: { MCP_CLIENT_SECRET_S: "hush-hush" } })
    expect(said).toMatch(/"t" was not signed in to.*put it in MCP_CLIENT_SECRET_T.*s: 1 tool/s)
    expect(authority.asked[0]).toMatchObject({ redirectUri, scopes: ["write", "offline_access"] })

    list({ s: { ...server.entry, oauth } })
    authority.revoke()
    expect(await sync({ args: ["--accept"] })).toMatchObject({ code: 0, visits: 1 })
  })

  test("names the metadata, whose scopes are then asked for", async () => {
    const { authority, server, list, sync } = await setUp()
    server.authority = { ...authority, issuer: new URL("/wrong", server.url).href }
    list({ s: { ...server.entry, oauth: { authServerMetadataUrl: `${authority.issuer}elsewhere` } } })
    expect(await sync()).toMatchObject({ code: 0 })
    expect(authority.asked).toMatchObject([{ scopes: ["read", "write", "admin"] }])
  })

  test.each([
    [true, "an object for oauth"],
    [{ scopes: ["read"] }, "text in oauth.scopes"],
    [{ clientId: "" }, "text in oauth.clientId"],
    [{ callbackPort: "8080" }, "a port from 1 to 65535 in oauth.callbackPort"],
    [{ authServerMetadataUrl: "file:///nothing" }, "an https url in oauth.authServerMetadataUrl"],
  ])("is refused as %j", async (oauth, message) => {
    const { sync } = await setUp({ entry: { oauth } })
    expect(await sync()).toMatchObject({ code: 1, said: containing(`needs ${message}`) })
  })
})

describe("the proxy", () => {
  test("tells its client and its log what to run, and works once that is done", async () => {
    const { user, sync, proxy } = await setUp()
    const [running, named] = [proxy(), proxy("--mcp-config", ".mcp.json")]
    expect(await textOf(running.request("ping"))).toContain(SIGN_IN)
    expect(running.stderr).toContain(SIGN_IN)
    expect(await textOf(named.request("ping"))).toContain(`sync --mcp-config ${user.root}/.mcp.json in`)
    await sync()
    expect(await running.call("get")).toMatchObject(got)
  })

  test("shares one refresh with another, also past the lock of one that was killed", async () => {
    const { authority, file, folder, sync, proxy } = await setUp()
    await sync()
    const proxies = [proxy(), proxy()]
    await Promise.all(proxies.map((each) => each.names()))
    authority.beforeRefresh = () => sleep(100)
    const lock = `${file()}.lock`
    for (const round of [1, 2]) {
      authority.expire()
      const answers = await Promise.all([...proxies, ...proxies].map((each) => each.call("get")))
      expect([answers, authority.refreshes]).toMatchObject([[got, got, got, got], round])
      expect(readdirSync(folder)).toHaveLength(1)
      mkdirSync(lock)
      utimesSync(lock, 0, 0)
    }
  })

  test("keeps its tokens, and stays, while the authorization server fails", async () => {
    const { authority, sync, proxy } = await setUp()
    await sync()
    const running = proxy()
    authority.expire()
    authority.beforeRefresh = (token) => Promise.reject(new Error(token))
    expect(await textOf(running.request("ping"))).toContain("could not refresh its token")
    authority.beforeRefresh = undefined
    expect(await running.call("get")).toMatchObject(got)
    expect(await sync({ args: ["--accept"] })).toMatchObject({ code: 0, visits: 0 })

    authority.expire()
    authority.close()
    for (const _ of [1, 2]) expect(await textOf(running.request("ping"))).toContain("could not be reached")
    for (const token of authority.issued) expect(running.stderr).not.toContain(token)
  })

  test("stores a refresh that is under way before it ends", async () => {
    const { authority, file, sync, proxy } = await setUp()
    await sync()
    const running = proxy()
    authority.expire()
    authority.beforeRefresh = () => {
      running.child.stdout.emit("error", new Error("closed"))
      return sleep(100)
    }
    void running.request("ping")
    await running.exited
    expect([authority.issued.length, readFileSync(file(), "utf8")]).toEqual([
      4,
      containing(authority.issued[3]),
    ])
  })

  test.each([
    ["lists its tools to all", { server: { listsForAll: true } }, SIGN_IN, ["read"]],
    ["has a toolsFile", { entry: { toolsFile: "script.json" } }, SIGN_IN, ["read"]],
    [
      "wants another scope for a call",
      { server: { callScopes: ["write"] } },
      "needs the scope",
      ["read", "write"],
    ],
  ])("leaves the sign-in for sync where a server %s", async (_, options, message, scopes) => {
    const { authority, server, sync, proxy } = await setUp(options)
    await sync()
    const running = proxy()
    expect([await textOf(running.call("get")), server.calls]).toEqual([containing(message), 0])
    expect(await sync({ args: ["--accept"] })).toMatchObject({ code: 0, visits: 1 })
    expect(await running.call("get")).toMatchObject(got)
    expect(authority.asked.at(-1).scopes).toEqual(scopes)
  })

  test("asks for no scope outside those that are pinned", async () => {
    const { sync, proxy } = await setUp({
      entry: { oauth: { scopes: "read" } },
      server: { callScopes: ["write"] },
    })
    await sync()
    expect(await textOf(proxy().call("get"))).toContain("Add it to oauth.scopes")
    expect(await sync()).toMatchObject({ code: 0, visits: 0 })
  })

  test("stores nothing for a server that has no OAuth", async () => {
    const { folder, list, proxy } = await setUp()
    list({ s: (await listen((_, response) => response.writeHead(401).end())).entry })
    expect([await textOf(proxy().request("ping")), existsSync(folder)]).toEqual([
      containing("HTTP 401"),
      false,
    ])
  })
})
