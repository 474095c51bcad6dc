import { readdirSync, writeFileSync } from "node:fs"
import { resolve } from "node:path"
import { mcpServer, paths, toolset } from "toolcrib"
import { rewrite } from "toolcrib/advertise"
import { guard } from "toolcrib/runtime"
import { describe, expect, test } from "vitest"
import { agents, only, soleAgent } from "../advertise/policy.js"
import { temporaryFolder } from "../support/project.js"
import { ADAPTERS, FORMATS, IS_AI_6, spiedGuard } from "./hosts.js"
import { scriptedProvider, toolsIn } from "./provider.js"

/** Runs a conversation, and tells what the model was shown and which handlers ran. */
async function play(host, grant, turns, { tools = ["read", "write"], notes = [], ...options } = {}) {
  const provider = await scriptedProvider(turns)
  const ran = []
  const handlers = (names, prefix = "") =>
    Object.fromEntries(names.map((name) => [name, () => `result ${ran.push(prefix + name)}`]))
  const text = await host(provider, grant, {
    tools: handlers(tools),
    servers: { notes: handlers(notes, "notes.") },
    ...options,
  })
  return { ...provider, ran, text, shown: provider.shown(), told: provider.told() }
}

const hosts = (all) => Object.entries(all).filter(([name]) => !IS_AI_6 || name.startsWith("AI SDK"))

describe.each(hosts({ ...FORMATS, ...ADAPTERS }))("%s", (_, host) => {
  test("a granted tool is shown and runs", async () => {
    const { shown, ran, told } = await play(host, only("read"), [[["read"]]])
    expect({ shown, ran }).toEqual({ shown: [["read"], ["read"]], ran: ["read"] })
    expect(told).toContain("result 1")
  })

  test("a hidden tool that is called does not run, the model is told, and the run goes on", async () => {
    const { shown, ran, text, told } = await play(host, only("read"), [[["write"]], [["read"]]])
    expect({ shown, ran, text }).toEqual({
      shown: [["read"], ["read"], ["read"]],
      ran: ["read"],
      text: "done",
    })
    expect(told).toMatch(/does not hold this tool|'write' not found/)
  })

  test("an empty grant shows nothing and runs nothing", async () => {
    const { shown, ran, text, requests } = await play(host, agents.none, [[["read"]]])
    expect({ shown, ran, text }).toEqual({ shown: [[], []], ran: [], text: "done" })
    expect(requests[0].tool_choice ?? requests[0].toolConfig).toBeUndefined()
  })

  test("an unregistered tool is hidden, refused and reported", async () => {
    const reports = []
    const options = {
      tools: ["read", "wrote"],
      notes: ["wipe"],
      onRemove: (removals) => reports.push(removals),
    }
    const { shown, ran } = await play(host, agents.all, [[["wrote"], ["mcp__notes__wipe"]]], options)
    expect({ shown, ran }).toEqual({ shown: [["read"], ["read"]], ran: [] })
    expect(reports[0]).toMatchObject([
      { name: "wrote", cause: "unregistered", message: expect.stringContaining('Did you mean "write"?') },
      { name: expect.stringContaining("wipe"), cause: "unregistered" },
    ])
  })

  test("a rewritten tool is shown as rewritten and runs as before", async () => {
    const path = { type: "string", enum: ["a"] }
    const steps = [
      rewrite("notes.search", ({ description, schema }) => ({
        description: `${description} Mine only.`,
        schema: { ...schema, properties: { path } },
      })),
    ]
    const { requests, ran } = await play(host, agents.all, [[["mcp__notes__search"]]], {
      notes: ["search"],
      steps,
    })
    expect(toolsIn(requests[0])).toMatchObject([
      { name: "read", description: "About read." },
      { name: "write", description: "About write." },
      {
        name: "mcp__notes__search",
        description: "About search. Mine only.",
        schema: { type: "object", required: ["path"], properties: { path } },
      },
    ])
    expect(ran).toEqual(["notes.search"])
  })

  test("a grant that shrinks while the model thinks binds the call that comes back", async () => {
    let grant = only("read", "write")
    const shrink = () => {
      grant = only("read")
      return [["write"]]
    }
    const { shown, ran, told } = await play(host, () => grant, [[["write"]], shrink])
    expect({ shown, ran }).toEqual({
      shown: [["read", "write"], ["read", "write"], ["read"]],
      ran: ["write"],
    })
    expect(told).toContain("does not hold this tool")
  })

  test("a grant that grows shows the new tool at the next step", async () => {
    let grant = only("read")
    const grow = () => {
      grant = only("read", "write")
      return [["read"]]
    }
    const { shown, ran } = await play(host, () => grant, [grow, [["write"]]])
    expect({ shown: shown.slice(0, 2), ran }).toEqual({
      shown: [["read"], ["read", "write"]],
      ran: ["read", "write"],
    })
  })

  test.each([
    ["search", "search"],
    ["notes.search", "mcp__notes__search"],
  ])("of two tools with one name, only %s runs when only it is granted", async (id, spelling) => {
    const { shown, ran } = await play(host, only(id), [[["search"], ["mcp__notes__search"]]], {
      tools: ["search"],
      notes: ["search"],
    })
    expect({ shown: shown[0], ran }).toEqual({ shown: [spelling], ran: [id] })
  })

  test("a limit refuses one call, says what is allowed, and lets another run", async () => {
    const { ran, told } = await play(host, agents.limited, [
      [["write", { path: ".env" }]],
      [["write", { path: "notes.md" }]],
    ])
    expect(ran).toEqual(["write"])
    expect(told).toMatch(/Allowed: one of \W+notes.md.*result 1/)
  })
})

describe.each(hosts(ADAPTERS))("%s", (adapter, host) => {
  test.each([
    ["says yes", async () => true, ["write"]],
    ["says no", () => false, []],
    ["answers something else", () => "no", []],
    ["throws", () => JSON.parse("{"), []],
    ["rejects", () => Promise.reject(new Error("offline")), []],
  ])("confirm with an approver that %s", async (_, answer, expected) => {
    const asked = []
    const approve = (request) => asked.push(request) && answer()
    const { ran, text, told } = await play(host, agents.careful, [[["write"]]], { approve })
    expect({ ran, text }).toEqual({ ran: expected, text: "done" })
    expect(asked).toEqual([{ agent: "careful", tool: "write", input: { path: "a" } }])
    expect(told.includes("was not approved")).toBe(expected.length === 0)
  })

  test("confirm with nobody to approve runs nothing", async () => {
    const { ran } = await play(host, agents.careful, [[["read"]], [["write"]]])
    expect(ran).toEqual(["read"])
  })

  test("a grant that shrinks while the approver decides binds the approved call", async () => {
    let grant = agents.careful
    const approve = () => {
      grant = agents.reader
      return true
    }
    const { ran, told } = await play(host, () => grant, [[["write"]]], { approve })
    expect(ran).toEqual([])
    expect(told).toContain("does not hold this tool")
  })

  test.each([
    ["approved", agents.careful],
    ["allowed", agents.all],
  ])("of five parallel calls that are %s, three run if the grant shrinks after three", async (_, wide) => {
    const provider = await scriptedProvider([Array(5).fill(["write"])])
    let runs = 0
    const options = { tools: { write: () => `result ${++runs}` }, approve: async () => true }
    await host(provider, () => (runs < 3 ? wide : agents.reader), options)
    expect(runs).toBe(3)
    expect(provider.told().match(/does not hold this tool/g)).toHaveLength(2)
  })

  test("parallel calls under a grant that may change still overlap", async () => {
    const provider = await scriptedProvider([[["read"], ["write"]]])
    let release = (_) => {}
    const released = new Promise((resolve) => {
      release = resolve
    })
    await host(provider, () => agents.all, { tools: { read: () => released, write: () => release("met") } })
    expect(provider.told()).toContain("met")
  })

  test("a name over 64 characters is shortened, the same way beside any tools, and judged by its id", async () => {
    const server = "company_knowledge_base_for_the_support_team"
    const [first, second] = ["a", "b"].map((end) => `${"list_every_open_ticket_".repeat(3)}${end}`)
    const names = [first, second, "search_closed_tickets", "fits_exactly_x"]
    const all = soleAgent(mcpServer(server, names))
    const ran = []
    let told = ""
    const run = async (grant, given, turns) => {
      const provider = await scriptedProvider(turns)
      const handlers = Object.fromEntries(given.map((name) => [name, () => `result ${ran.push(name)}`]))
      await host(provider, grant, { servers: { [server]: handlers } })
      told = provider.told()
      return provider.shown()[0]
    }
    const shown = await run(all, names)
    expect(shown.map((name) => name.length)).toEqual([64, 64, 64, 64])
    expect(new Set(shown).size).toBe(4)
    expect(shown.slice(2)).toEqual([
      "mcp__company_knowledge_base_fo__search_closed_tickets_enouvsywsu",
      `mcp__${server}__fits_exactly_x`,
    ])
    const narrowed = all.narrow({ allowedTools: [`${server}.${second}`] })
    expect(await run(narrowed, [second, first], [[[shown[0]], [shown[1]]]])).toEqual([shown[1]])
    expect(ran).toEqual([second])
    expect(told).toContain(`It may use ${shown[1]}.`)
  })

  test.each([false, true])("a server's tool gets the path that was judged (confirm: %s)", async (asks) => {
    const cwd = temporaryFolder()
    const grant = soleAgent(mcpServer("files", { open: { args: ["path"] } }), (tools) => ({
      limits: { "files.open": { path: paths(["docs/**"]) } },
      confirm: asks ? tools.all : tools.role([]),
    }))
    const turns = ["docs/a", `${cwd}/docs/b`].map((path) => [["mcp__files__open", { path }]])
    const provider = await scriptedProvider(turns)
    const [opened, asked] = [[], []]
    await host(provider, grant, {
      cwd,
      servers: { files: { open: ({ path }) => `result ${opened.push(path)}` } },
      approve: ({ input }) => asked.push(input.path) > 0,
    })
    const refuses = adapter === "OpenAI Agents"
    expect(opened).toEqual((refuses ? ["b"] : ["a", "b"]).map((name) => `${cwd}/docs/${name}`))
    expect(asked).toEqual(asks ? opened : [])
    expect(new RegExp(`needs absolute paths.*${cwd}/docs/a`).test(provider.told())).toBe(refuses)
  })

  test("a tool that a step drops is refused too", async () => {
    let dropped = ""
    const steps = [(tools) => tools.filter(({ name }) => name !== dropped)]
    const drop = () => {
      dropped = "write"
      return [["write"], ["read"]]
    }
    const { shown, ran } = await play(host, agents.all, [drop], { steps })
    expect({ shown, ran }).toEqual({ shown: [["read", "write"], ["read"]], ran: ["read"] })
  })

  test("a server's tool keeps a hyphen in its name", async () => {
    const { shown, ran } = await play(host, only("notes.get-one"), [[["mcp__notes__get-one"]]], {
      notes: ["get-one"],
    })
    expect({ shown: shown[0], ran }).toEqual({ shown: ["mcp__notes__get-one"], ran: ["notes.get-one"] })
  })

  test("paths start from cwd", async () => {
    const cwd = temporaryFolder()
    const { ran } = await play(
      host,
      agents.confined,
      [
        [
          ["write", { path: `${cwd}/docs/a` }],
          ["write", { path: `${cwd}/a` }],
        ],
      ],
      { cwd },
    )
    expect(ran).toEqual(["write"])
  })

  test("files binds a tool that says what it does", async () => {
    const cwd = temporaryFolder()
    const grant = soleAgent(toolset({ save: { args: ["path"], does: { writes: "path" } } }), () => ({
      files: { write: ["*.md", "*.json"], except: ["secret.md"] },
    }))
    const names = ["notes.md", "secret.md", "main.js", ".mcp.json"]
    const provider = await scriptedProvider(names.map((path) => [["save", { path }]]))
    const save = ({ path }) => writeFileSync(resolve(cwd, path), "") ?? "saved"
    await host(provider, guard(grant, { cwd }), { tools: { save } })
    expect(readdirSync(cwd)).toEqual(["notes.md"])
  })

  test.each([
    ["an ordinary call", agents.all, {}, "granted", true],
    ["an ordinary call under a grant function", () => agents.all, {}, "granted", true],
    ["a call that approve allows", agents.careful, { approve: () => true }, "approved", true],
    ["a call that approve refuses", agents.careful, { approve: () => false }, "not-approved", false],
    ["a call outside a limit", agents.limited, {}, "limit", false],
    ["a call of a hidden tool", agents.reader, {}, "not-granted", false],
  ])("the guard sees %s once", async (_, grant, options, code, runs) => {
    const { guard, seen } = spiedGuard(grant, options)
    const { ran } = await play(host, guard, [[["write"]]])
    expect(ran).toEqual(runs ? ["write"] : [])
    expect(seen()).toEqual({ admitted: [`write ${code}`], settled: runs ? ["write true"] : [] })
  })

  test("a tool without restrictions is not judged ahead", async () => {
    const { guard, preview } = spiedGuard(() => agents.careful)
    expect((await play(host, guard, [[["read"]]])).ran).toEqual(["read"])
    expect(preview).not.toHaveBeenCalled()
  })

  test("the guard hears of a tool that throws, and of one that a step drops", async () => {
    const { guard, seen } = spiedGuard(agents.all)
    const provider = await scriptedProvider([[["read"]], [["write"]]])
    const steps = [(tools) => tools.filter(({ name }) => name !== "write")]
    await host(provider, guard, { tools: { read: () => JSON.parse("{"), write: () => "" }, steps })
    expect(seen()).toEqual({ admitted: ["read granted", "write unavailable"], settled: ["read false"] })
  })

  test("no tool runs with other input than was admitted", async () => {
    const inner = guard(agents.all)
    const admit = async (call) => ({ ...(await inner.admit(call)), input: { path: "admitted" } })
    const ran = []
    await host(
      await scriptedProvider([[["read"]]]),
      { ...inner, admit },
      { tools: { read: ({ path }) => `${ran.push(path)}` } },
    )
    expect(ran.filter((path) => path !== "admitted")).toEqual([])
  })

  test("a guard that is wrapped has the last word", async () => {
    const inner = guard(agents.all)
    const admit = async (call) =>
      call.tool === "write" ? { verdict: "deny", code: "limit", reason: "Not today." } : inner.admit(call)
    const { ran, told } = await play(host, { ...inner, admit }, [[["write"], ["read"]]])
    expect(ran).toEqual(["read"])
    expect(told).toContain("Not today.")
  })

  test("approve beside a guard is an error", async () => {
    await expect(play(host, guard(agents.all), [], { approve: () => true })).rejects.toThrow("beside a guard")
  })

  test("onRemove hears of a list once", async () => {
    const reports = []
    await play(host, () => only("read"), [[["read"]], [["read"]]], {
      onRemove: (removals) => reports.push(removals),
    })
    expect(reports).toMatchObject([[{ id: "write", cause: "not-granted" }]])
  })

  test.each([
    [{ tools: ["mcp__notes__search"], notes: ["search"] }, "InvalidToolConfigError", "two tools are named"],
    [{ tools: ["x".repeat(65)] }, "InvalidToolConfigError", "more than 64 characters"],
    [{ aprove: () => true }, "InvalidToolConfigError", 'Did you mean "approve"?'],
    [{ approve: true }, "InvalidToolConfigError", "expected a function"],
    [{ steps: [rewrite("raed", {})] }, "UnknownToolError", 'Did you mean "read"?'],
  ])("%j is an error", async (options, _tag, message) => {
    await expect(play(host, agents.all, [], options)).rejects.toMatchObject({
      _tag,
      message: expect.stringContaining(message),
    })
  })
})
