import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { CreateMessageRequestSchema } from "@modelcontextprotocol/sdk/types.js"
import { probeClaude } from "toolcrib/testing"
import { describe, expect, test } from "vitest"
import { CLI } from "../support/project.js"
import {
  configOf,
  connect,
  eventually,
  everythingOverHttp,
  mcpProject,
  notes,
  notesOverHttp,
  official,
  rawProxy,
  synced,
} from "./support.js"

const names = async (client) => (await client.listTools()).tools.map(({ name }) => name).sort()
const textOf = (result) => result.content[0].text

describe.each(["v1", "v2", "auto"])("the %s client", (kind) => {
  test("reads through the filesystem server within its limits, and cannot write", async () => {
    const user = await synced(
      { fs: official("filesystem", ".") },
      `{ reader: { role: tools.role(["fs.read_text_file", "fs.create_directory"]), confirm: tools.role(["fs.create_directory"]),
         limits: { "fs.read_text_file": { path: paths(["docs/**"]) } } } }`,
    )
    user.write({ "docs/a.md": "public", ".env": "private" })
    const client = await connect(user, kind, ["reader", "fs"])
    const call = (name, path) =>
      client.callTool({ name, arguments: { path: join(user.root, path), content: "" } })

    expect(await names(client)).toEqual(["create_directory", "read_text_file"])
    expect(textOf(await call("read_text_file", "docs/a.md"))).toBe("public")
    expect(textOf(await call("read_text_file", ".env"))).toMatch(/path is refused.*docs/)
    expect(await call("create_directory", "made")).toMatchObject({ isError: true })
    await expect(call("write_file", "written")).rejects.toThrow(/does not hold tool "write_file"/)
    expect([user.has("made"), user.has("written")]).toEqual([false, false])
  })

  test("reads the memory server's graph as a resource only with --resources", async () => {
    const user = await synced(
      { memory: official("memory") },
      `{ a: { role: tools.role(["memory.search_nodes"]) } }`,
    )
    const graph = { uri: "memory://knowledge-graph" }
    const closed = await connect(user, kind, ["a", "memory"])
    expect(await names(closed)).toEqual(["search_nodes"])
    expect(closed.getServerCapabilities().resources).toBeUndefined()
    await expect(closed.readResource(graph)).rejects.toThrow(/without --resources/)
    const open = await connect(user, kind, ["a", "memory", "--resources"])
    expect((await open.readResource(graph)).contents[0].text).toContain("entities")
  })

  test.each(["stdio", "HTTP"])(
    "gets progress, sampling and prompts from the everything server over %s",
    async (over) => {
      const all = over === "HTTP" ? (await everythingOverHttp()).entry : official("everything")
      const granted = ["trigger-long-running-operation", "trigger-sampling-request"]
      const user = await synced(
        { all },
        `{ a: { role: tools.role(${JSON.stringify(granted.map((name) => `all.${name}`))}) } }`,
      )
      const client = await connect(user, kind, ["a", "all", "--prompts"], { sampling: {} })
      client.setRequestHandler(kind === "v1" ? CreateMessageRequestSchema : "sampling/createMessage", () => ({
        model: "none",
        role: "assistant",
        content: { type: "text", text: "sampled by the client" },
      }))
      expect(await names(client)).toEqual(granted)

      const steps = []
      const options = { onprogress: ({ progress }) => steps.push(progress) }
      const slow = { name: granted[0], arguments: { duration: 0.9, steps: 3 } }
      await (kind === "v1" ? client.callTool(slow, undefined, options) : client.callTool(slow, options))
      expect(steps[0]).toBe(1)
      expect(textOf(await client.callTool({ name: granted[1], arguments: { prompt: "hi" } }))).toContain(
        "sampled by the client",
      )
      expect((await client.listPrompts()).prompts.length).toBeGreaterThan(0)
      await expect(client.callTool({ name: "get-env" })).rejects.toThrow(/does not hold/)
    },
  )
})

test.each([
  ["its argument", "docs"],
  ["a client root", "."],
])(
  "an excepted folder is out of reach of a filesystem server that has its parent as %s",
  async (_, given) => {
    const user = mcpProject({ fs: official("filesystem", given) })
    user.write({ "docs/private/pay.md": "private", "docs/a.md": "public" })
    await user.toolcrib(["sync"])
    const limit = `paths(["**"], { except: ["docs/private"] })`
    const limits = `{ "fs.read_text_file": { path: ${limit} }, "fs.read_multiple_files": { paths: ${limit} },
    "fs.write_file": { path: ${limit} }, "fs.move_file": { source: ${limit}, destination: ${limit} } }`
    user.write({ "toolcrib.config.ts": configOf(["fs"], `{ a: { role: tools.all, limits: ${limits} } }`) })
    const docs = join(user.root, "docs")
    const client = await connect(user, "v2", ["a", "fs"], given === "." ? { roots: {} } : {}, (early) => {
      if (given === ".")
        early.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(docs).href }] }))
    })
    const call = async (name, input) => textOf(await client.callTool({ name, arguments: input }))
    await eventually(async () => expect(await call("list_allowed_directories", {})).toContain(docs))

    for (const path of ["private/pay.md", "docs/private/pay.md"]) {
      expect(await call("read_text_file", { path })).not.toBe("private")
      expect(await call("read_multiple_files", { paths: [path] })).not.toContain("\nprivate")
      await call("write_file", { path, content: "overwritten" })
      await call("move_file", { source: path, destination: "docs/out.md" })
    }
    expect(user.read("docs/private/pay.md")).toBe("private")
    expect(await call("read_text_file", { path: "docs/a.md" })).toBe("public")
    await call("write_file", { path: "docs/b.md", content: "written" })
    expect(user.read("docs/b.md")).toBe("written")
  },
)

test("the filesystem server moves no folder that holds an excepted path", async () => {
  const limit = `paths(["**"], { except: ["docs/private"] })`
  const user = await synced(
    { fs: official("filesystem", ".") },
    `{ a: { role: tools.all, limits: { "fs.move_file": { source: ${limit}, destination: ${limit} } } } }`,
  )
  user.write({ "docs/private/pay.md": "private", "docs/open/a.md": "public" })
  const client = await connect(user, "v2", ["a", "fs"])
  for (const [source, destination] of [
    ["docs/open", "open"],
    ["docs", "moved"],
  ])
    await client.callTool({ name: "move_file", arguments: { source, destination } })
  expect(["open/a.md", "docs/private/pay.md", "moved"].map(user.has)).toEqual([true, true, false])
})

const NOTES = `{ a: { role: tools.all.difference(tools.role(["notes.wipe"])),
  limits: { "notes.search": { region: oneOf(["eu", "zürich"]) } } } }`

test.each(["stdio", "HTTP"])(
  "protocol 2026-07-28 works over %s, on digests synced in the older one",
  async (over) => {
    const http = over === "HTTP" ? await notesOverHttp() : undefined
    const user = await synced({ notes: http?.entry ?? notes() }, NOTES)
    const events = () => http?.events ?? user.received()
    const client = await connect(user, "auto", ["a", "notes"], { elicitation: { form: {} } })
    client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { name: "you" } }))
    const search = (region) => client.callTool({ name: "search", arguments: { region } })

    expect(client.getNegotiatedProtocolVersion()).toBe("2026-07-28")
    expect(textOf(await search("eu"))).toBe("found eu")
    expect(textOf(await search("zürich"))).toBe("found zürich")
    expect(await search("us")).toMatchObject({ isError: true })
    expect(await names(client)).toEqual(["ask", "search", "titles", "wait"])
    expect(textOf(await client.callTool({ name: "ask" }))).toBe("hello you")
    await (await client.listen({ toolsListChanged: true })).close()
    await expect(client.callTool({ name: "wipe" })).rejects.toThrow(/does not hold/)

    const abort = new AbortController()
    const waiting = client.callTool({ name: "wait" }, { signal: abort.signal }).catch(() => {})
    await eventually(() => expect(events()).toEqual(["waiting"]))
    abort.abort()
    await waiting
    await eventually(() => expect(events()).toEqual(["waiting", "cancelled"]))
  },
)

test("an HTTP session carries its version, and is closed when the client ends", async () => {
  const http = await everythingOverHttp()
  const user = await synced({ all: http.entry }, `{ a: { role: tools.role(["all.echo"]) } }`)
  http.requests.length = 0
  const client = await connect(user, "v1", ["a", "all"])
  await client.listTools()
  await client.close()
  expect(http.requests.at(-1)).toMatchObject({
    method: "DELETE",
    headers: { "mcp-protocol-version": "2025-11-25" },
  })
})

test("the proxy ends when its HTTP server is gone", async () => {
  const http = await notesOverHttp()
  const user = await synced({ notes: http.entry }, NOTES)
  http.close()
  const proxy = rawProxy(user, ["a", "notes"])
  expect((await proxy.request("ping")).error.message).toContain("ECONNREFUSED")
  expect(await proxy.exited).toBe(2)
})

test("the Claude Agent SDK, with the whole server approved, is held to the grant", async () => {
  const fs = official("filesystem", ".")
  const user = await synced({ fs }, `{ a: { role: tools.role(["fs.create_directory"]) } }`)
  const args = [CLI, "proxy", "a", "fs", "--", fs.command, ...fs.args]
  const { shown } = await probeClaude(
    {
      cwd: user.root,
      tools: [],
      allowedTools: ["mcp__fs"],
      strictMcpConfig: true,
      settingSources: [],
      // Without alwaysLoad, the first turn does not wait for the server.
      mcpServers: { fs: { command: process.execPath, args, alwaysLoad: true } },
    },
    {
      calls: [
        { tool: "mcp__fs__create_directory", input: { path: "$CWD/made" } },
        { tool: "mcp__fs__write_file", input: { path: "$CWD/written", content: "x" } },
      ],
    },
  )
  expect(shown).toEqual(["mcp__fs__create_directory"])
  expect([user.has("made"), user.has("written")]).toEqual([true, false])
})
