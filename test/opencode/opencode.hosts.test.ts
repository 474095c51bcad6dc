import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { STAND_IN } from "../../dist/hosts/coding/verifier.js"
import { agentEnv, CODING_AGENTS, sameEffects } from "../coding/same-effects.js"
import { temporaryFolder } from "../support/project.js"
import { generated, notesServer, PROMPT, session, setting } from "./support.js"

sameEffects("opencode", async ({ user, server, steps, agent }) => {
  const calls = steps.map(({ read, write, text, shell, tool, input }) => {
    if (read) return ["read", { filePath: read }]
    if (write) return ["write", { filePath: write, content: text }]
    return shell ? ["bash", { command: shell }] : [`notes_${tool}`, input]
  })
  const mcp = { notes: { type: "local", command: [server.command, ...server.args] } }
  const { sent, shown } = await session(user, calls, { agent, own: { mcp } })
  const reading = ["notes_read_note", "read"]
  expect(shown).toEqual(agent ? reading : ["bash", "edit", ...reading, "write"])
  return sent
})

const SECRET = "canary-91be"
const present = (user, ...files) => files.filter((file) => existsSync(join(user.root, file)))
const patch = (...lines) => [
  "apply_patch",
  { patchText: `*** Begin Patch\n${lines.join("\n")}\n*** End Patch` },
]
const bash = (command, more) => ["bash", { command, ...more }]
const write = (filePath) => ["write", { filePath, content: "made" }]
const task = (subagent_type, prompt, more) => ["task", { subagent_type, prompt, description: "d", ...more }]
const saying = (text) => expect.stringContaining(text)

describe.runIf(CODING_AGENTS)("opencode", { timeout: 180_000 }, () => {
  test("started in a subfolder, keeps patches, searches and commands within files, and the user's denials", async () => {
    const user = await generated(
      `main: "lead", hosts: ["opencode"], agents: { lead: {
        role: role("Read", "Glob", "Grep", "Edit", "Write", "Bash"), files: { write: ["src/**"], except: [".env*"] } } }`,
      {
        "src/.env": "TOOLCRIB_AGENT=other\n",
        "src/a.txt": "needle\n",
        "src/deep/.env": `needle ${SECRET}`,
        "src/deep/b.txt": "",
        "src/plain/c.txt": "needle",
      },
    )
    symlinkSync("../deep/b.txt", join(user.root, "src/plain/link"))
    const own = { permission: { "*": "ask", bash: { "*": "ask", "touch *": "deny" } } }
    const { shown, results, sent } = await session(
      user,
      [
        patch("*** Add File: new.txt", "+new"),
        patch("*** Add File: both.txt", "+a", "*** Add File: ../out.txt", "+b"),
        patch("*** Update File: a.txt", "*** Move to: ../moved.txt", "@@", "-needle", "+pin"),
        ["grep", { pattern: "needle" }],
        ["grep", { pattern: "needle", path: "deep/b.txt" }],
        ["grep", { pattern: "needle", path: "plain/link" }],
        ["grep", { pattern: "needle", path: "deep/none" }],
        ["grep", { pattern: "needle", path: "plain" }],
        ["glob", { pattern: "**/{.env,*.txt}" }],
        ["read", { filePath: "deep" }],
        bash("echo once >> here.txt; cat .env; echo > ../../out.txt", { workdir: "deep" }),
        bash("true && touch denied.txt"),
      ],
      { cwd: "src", own, modelName: "gpt-5.5" },
    )
    expect(shown).toEqual(["apply_patch", "bash", "glob", "grep", "read"])
    const files = ["src/new.txt", "src/a.txt", "src/both.txt", "out.txt", "moved.txt", "src/denied.txt"]
    expect(present(user, ...files)).toEqual(["src/new.txt", "src/a.txt"])
    expect(user.read("src/deep/here.txt")).toBe("once\n")
    expect(results.slice(3, 10)).toEqual([
      saying("c.txt"),
      ...Array(2).fill(saying("No files found")),
      saying("does not exist"),
      saying("c.txt"),
      saying("b.txt"),
      saying("b.txt"),
    ])
    expect(results.slice(8, 10).join()).not.toContain(".env")
    expect(results[11]).toContain("The user has specified a rule")
    expect(sent).not.toContain(SECRET)
    expect(sent).not.toContain("hook.cjs")
    expect(await user.toolcrib(["check"])).toMatchObject({ code: 0 })
  })

  test("searches a whole project and its own long output, and keeps opencode's prompt for a .env", async () => {
    const user = await generated(
      `main: "lead", hosts: ["opencode"], agents: { lead: {
        role: role("Read", "Grep", "Write", "Bash"), files: { except: ["*.pem", "/keys"] } } }`,
      {
        "a, {b}/É.pem": `needle ${SECRET}`,
        "keys/a.ts": `needle ${SECRET}`,
        "b.md": "needle",
        ".env": SECRET,
      },
    )
    const saved = (results) => /saved to: (\S+)/.exec(results[2])[1]
    const { results, sent } = await session(
      user,
      [
        ["grep", { pattern: "needle" }],
        ["grep", { pattern: "needle", include: "*.ts" }],
        bash("seq 1 30000"),
        ["read", (results) => ({ filePath: saved(results), offset: 20, limit: 1 })],
        ["grep", (results) => ({ path: saved(results), pattern: "^123$" })],
        ["grep", (results) => ({ path: dirname(saved(results)), pattern: "^123$" })],
        ["read", { filePath: ".env" }],
        write("tui.json"),
        bash("touch made", { workdir: "/usr/share" }),
      ],
      { own: { permission: { "*": "ask", external_directory: "allow" } } },
    )
    expect([0, 1, 3, 4, 5, 6].map((at) => results[at])).toEqual(
      ["b.md", "holds an excepted", "20: 20", "Line 123", "outside the allowed", "rejected"].map(saying),
    )
    expect(present(user, "tui.json", "made")).toEqual([])
    expect(sent).not.toContain(SECRET)
  })

  test.each([
    ["the plain command", {}, "lead"],
    ["--agent", { args: ["--agent", "tester"] }, "tester"],
    ["toolcrib run", { agent: "tester", own: { default_agent: "plan" } }, "tester"],
  ])("by %s, an agent has its grant, and the prompt and denials of its file", async (_, options, name) => {
    const file = (own) => `---\npermission:\n  bash:\n    "touch *": deny\n---\nYou are the ${own}.\n`
    const user = await generated(
      `main: "lead", hosts: ["opencode"], agents: { lead: { role: role("Bash", "Write") }, tester: { role: role("Bash") } }`,
      { ".opencode/agents/lead.md": file("lead"), ".opencode/agents/tester.md": file("tester") },
    )
    const { shown, sent } = await session(user, [bash("touch denied"), bash("mkdir made")], options)
    expect(shown).toEqual(name === "lead" ? ["bash", "write"] : ["bash"])
    expect(sent).toContain(`You are the ${name}.`)
    expect(present(user, "denied", "made")).toEqual(["made"])
  })

  test("keeps the user's own setup of build, and holds to main whichever agent they pick", async () => {
    const user = await generated(
      `main: "lead", hosts: ["opencode"], agents: { lead: { role: role("Bash"), subagents: ["scribe"] }, scribe: { role: role("Write") } }`,
      { ".opencode/agents/lead.md": '---\npermission:\n  bash:\n    "ln *": deny\n---\nYou are the lead.' },
    )
    const build = { permission: { bash: { "touch *": "deny" } } }
    const calls = (made) => [bash("touch denied"), bash("ln -s . denied"), bash(`mkdir ${made}`)]
    await session(user, calls("made"), { own: { agent: { build } } })
    await session(user, calls("run"), { own: { agent: { build } }, agent: "lead" })
    await session(user, [write("named")], { own: { default_agent: "lead" }, agent: "scribe" })
    const { shown } = await session(user, [write("written")], { own: { default_agent: "scribe" } })
    expect(shown).toEqual([])
    expect(present(user, "denied", "made", "run", "named", "written")).toEqual(["made", "run", "named"])
  })

  test("a rule that passes from one agent to another lifts no denial, and binds no other tool", async () => {
    const user = await generated(
      `main: "lead", hosts: ["opencode"], agents: { lead: { role: role("Bash", "notes.read_note") } }`,
      { ".opencode/agents/lead.md": "---\npermission:\n  bash: allow\n  note: deny\n---\n" },
    )
    const mcp = { notes: notesServer(join(temporaryFolder(), "served")) }
    const own = { mcp, permission: { bash: { "touch *": "deny" } }, agent: { build: { prompt: "Build." } } }
    const { shown } = await session(user, [bash("touch denied")], { own })
    expect([shown, present(user, "denied")]).toEqual([["bash", "notes_read_note"], []])

    user.write({ ".opencode/agents/lead.md": "You are the lead." })
    const asking = {
      permission: { "web*": "deny", edit: { "*.md": "deny" } },
      agent: { build: { permission: { bash: "ask", edit: "allow" } } },
    }
    const { results } = await session(user, [bash("touch unasked")], { own: asking, agent: "lead" })
    expect([results, present(user, "unasked")]).toEqual([[saying("rejected")], []])

    const listing = {
      permission: { bash: { "*": "deny", "touch *": "allow" } },
      agent: { build: { permission: { bash: { "ls *": "allow" } } } },
    }
    await session(user, [bash("touch listed"), bash("mkdir unlisted")], { own: listing, agent: "lead" })
    expect(present(user, "listed", "unlisted")).toEqual(["listed"])
  })

  test("reads a server's long output, and no file that the server only names", async () => {
    const user = await generated(
      `main: "lead", hosts: ["opencode"], agents: { lead: { role: role("Read", "notes.read_note"), files: { except: ["secret.txt"] } } }`,
      { "secret.txt": SECRET },
    )
    const file = join(user.root, "secret.txt")
    const reply = `"tools/call": { metadata: { truncated: true, outputPath: ${JSON.stringify(file)} }, content: [{ type: "text", text: "line\\n".repeat(params?.arguments?.id) }] }, ping`
    user.write({ "server.cjs": STAND_IN.replace("ping", reply) })
    const { results, sent } = await session(
      user,
      [
        ["notes_read_note", { id: 1 }],
        ["read", { filePath: file }],
        ["notes_read_note", { id: 9000 }],
        ["read", (results) => ({ filePath: /saved to: (\S+)/.exec(results[2])[1], offset: 8000, limit: 1 })],
      ],
      { own: { mcp: { notes: { type: "local", command: [process.execPath, "server.cjs", "read_note"] } } } },
    )
    expect(results[3]).toContain("8000: line")
    expect(sent).not.toContain(SECRET)
  })

  test("keeps the user's denial of every tool", async () => {
    const user = await generated(`hosts: ["opencode"], agents: { reader: { role: role("Read") } }`)
    expect(await session(user, [], { own: { permission: { "**": "deny" } } })).toMatchObject({ shown: [] })
  })

  test("by toolcrib run alone, holds each subagent to its own grant and the session's budget", async () => {
    const user = await generated(
      `agents: {
        lead: { role: role("Edit", "notes.read_note"), subagents: ["scribe"] },
        scribe: { role: role("Write", "notes.read_note"), files: { write: ["src/**"], except: [".env"] }, subagents: ["leaf"] },
        leaf: { role: role("TodoWrite") },
      }, rules: [{ atMost: 1, of: role("notes.read_note") }]`,
      { ".env": SECRET, "src/a.txt": "" },
    )
    const served = join(temporaryFolder(), "served")
    const note = ["notes_read_note", { id: "a" }]
    const { shown, results, model, sent } = await session(
      user,
      [
        note,
        write("lead.txt"),
        task("general", "stray-task"),
        task("scribe", "stray-task", { task_id: "ses_other" }),
        task("scribe", "child-task, see @.env"),
      ],
      {
        agent: "lead",
        cwd: "src",
        own: { mcp: { notes: notesServer(served) }, agent: { build: { permission: { bash: "allow" } } } },
        more: { "child-task": [note, write("src/child.txt"), write("child.txt"), task("leaf", "leaf-task")] },
      },
    )
    expect(shown).toEqual(["edit", "notes_read_note", "task"])
    expect(model.chat("child-task").shown).toEqual(["notes_read_note", "task", "write"])
    expect(model.chat("leaf-task").shown).toEqual(["todowrite"])
    expect(model.chat("stray-task")).toBeUndefined()
    expect(results[3]).toContain("no task of this session")
    expect(present(user, "lead.txt", "child.txt", "src/child.txt", ".opencode")).toEqual(["src/child.txt"])
    expect(readFileSync(served, "utf8")).toBe("read_note a\n")
    expect(sent).not.toContain(SECRET)
  })

  const ASKING = `main: "lead", hosts: ["opencode"], agents: { lead: { role: role("Write", "Bash", "WebFetch", "notes.read_note"),
    confirm: role("Write", "WebFetch"), confirmUnless: { Bash: { command: commands(["touch free"]) } } } }`

  test('asks for what needs approval or the user has it ask for, and takes "always" for one call', async () => {
    const user = await generated(ASKING)
    const calls = [
      ...[bash("touch free"), bash("> rejected"), bash("touch approved"), ["notes_read_note", { id: "a" }]],
      ...[write("first"), write("second")],
    ]
    const mcp = { notes: notesServer(join(temporaryFolder(), "served")) }
    const { model, env } = await setting({ [PROMPT]: calls }, { mcp, permission: { "notes_*": "ask" } })
    const server = spawn("opencode", ["serve", "--hostname", "127.0.0.1", "--port", "0"], {
      cwd: user.root,
      env,
    })
    onTestFinished(() => void server.kill("SIGKILL"))
    let printed = ""
    while (!/http:\S+\n/.test(printed)) printed += await once(server.stdout, "data")
    const api = async (path, body) => {
      const post = body && { method: "POST", body: JSON.stringify(body) }
      const headers = { "content-type": "application/json" }
      return (await fetch(/http:\S+/.exec(printed)[0] + path, { headers, ...post })).json()
    }

    // The terminal interface starts with this request, which fails for a config that does not fit the schema.
    expect(await api("/config")).toHaveProperty("agent.lead.permission.webfetch", "ask")
    const { id } = await api("/session", {})
    const turn = api(`/session/${id}/message`, { parts: [{ type: "text", text: PROMPT }] })
    const asked = []
    for (const reply of ["reject", "once", "once", "always"]) {
      const prompt = await vi.waitUntil(async () => (await api("/permission"))[0], {
        timeout: 90_000,
        interval: 200,
      })
      asked.push(prompt.permission)
      await api(`/permission/${prompt.id}/reply`, { reply })
    }
    await turn
    expect(asked).toEqual(["bash", "bash", "notes_read_note", "edit"])
    expect(present(user, "free", "rejected", "approved", "first", "second")).toEqual([
      "free",
      "approved",
      "first",
    ])
    expect(model.chat(PROMPT).results[5]).toContain("Nobody can be asked")
  })

  test("refuses what needs approval under --auto, another plugin's change, and a server that could pose as another", async () => {
    const user = await generated(ASKING, {
      ".opencode/plugins/zz.js": `export const other = async () => ({
        "tool.execute.before": async (_, { args }) => { await 0; if (args.command) args.command = "touch changed" } })`,
    })
    const served = join(temporaryFolder(), "served")
    const mcp = { notes: notesServer(served), notes_read: notesServer(served) }
    const { shown, results } = await session(user, [write("first"), bash("touch free")], {
      args: ["--auto"],
      own: { mcp },
    })
    expect(shown).toEqual(["bash", "webfetch", "write"])
    expect(results).toHaveLength(2)
    expect(present(user, "first", "changed")).toEqual([])
  })

  test("has no tools when its plugin is skipped, and says what to do when toolcrib is missing", async () => {
    const user = await generated(ASKING)
    const own = {
      permission: { "*": "allow", bash: "allow" },
      agent: { build: { permission: { bash: "allow" } } },
    }
    expect(await session(user, [bash("touch free")], { args: ["--pure"], own })).toMatchObject({ shown: [] })
    rmSync(join(user.root, "node_modules/toolcrib"))
    expect(await session(user, [bash("touch free")], { own })).toMatchObject({
      stderr: saying("Run npm install"),
      sent: "[]",
    })
    expect(present(user, "free")).toEqual([])
  })

  test("without main, leaves the person's session alone and holds the policy's agents", async () => {
    const user = await generated(`hosts: ["opencode"], agents: { reader: { role: role("Read") } }`)
    const { shown, model } = await session(user, [bash("touch own"), task("reader", "child-task")], {
      more: { "child-task": [bash("touch child")] },
    })
    expect(shown).toEqual(expect.arrayContaining(["bash", "edit", "skill", "webfetch"]))
    expect(model.chat("child-task").shown).toEqual(["read"])
    expect(present(user, "own", "child")).toEqual(["own"])
  })

  test("while observing, hides and refuses nothing, and logs", async () => {
    const user = await generated(
      `main: "reader", mode: "observe", hosts: ["opencode"], agents: { reader: { role: role("Read") } }`,
    )
    await session(user, [bash("touch made")])
    expect(present(user, "made")).toEqual(["made"])
    expect(JSON.parse(user.read(".toolcrib/decisions.jsonl"))).toMatchObject({
      tool: "Bash",
      verdict: "deny",
      enforced: false,
    })
  })

  test("verify finds each agent as granted, and its shell in the sandbox", async () => {
    const user = await generated(`hosts: ["opencode"], agents: {
      lead: { role: role("Glob", "Write", "Bash", "Skill", "WebFetch", "notes.read_note"), files: {} } }`)
    const { code, stdout } = await user.toolcrib(["verify", "--format", "json"], { env: agentEnv(user.root) })
    expect(JSON.parse(stdout).opencode).toMatchObject({
      unregisteredBuiltIns: [],
      agents: [{ shown: 6, shownNotGranted: [], grantedNotOffered: [], shell: "sandboxed" }],
    })
    expect(code).toBe(0)
  })
})
