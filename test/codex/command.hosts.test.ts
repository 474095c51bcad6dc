import { existsSync, readdirSync, readFileSync } from "node:fs"
import { userInfo } from "node:os"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { scriptCall, shellCall } from "../../src/hosts/codex/scripted-model.js"
import { tomlLine } from "../../src/hosts/coding/owned-toml.js"
import { agentEnv, CODING_AGENTS, sameEffects } from "../coding/same-effects.js"
import { cleanEnv, exec, project, temporaryFolder } from "../support/project.js"
import { call, patch, session } from "./session.js"

sameEffects("codex", async ({ user, server, steps, agent }) => {
  const calls = steps.map(({ read, write, text, shell, tool, input }) => {
    if (read) return call("view_image", { path: read })
    if (write) return patch(`*** Add File: ${write}`, `+${text}`)
    return shell ? shellCall(shell) : call(`mcp__notes__${tool}`, input)
  })
  // In code mode, a request does not carry the tools that the model's scripts can call.
  const described = scriptCall("ALL_TOOLS.map(({ description }) => description).join()")
  const { model } = await session(user, [described, ...calls], { agent, servers: { notes: server } })
  return JSON.stringify(model.requests)
})

const LISTING = scriptCall("ALL_TOOLS.map(({ name }) => name).sort().join(' ')")
const RESOURCES = "list_mcp_resource_templates list_mcp_resources"

async function held(fields = 'main: "builder", hosts: ["codex"]') {
  const user = project({
    ".env": "KEY=canary-7f3a",
    "src/a.txt": "a\n",
    "toolcrib.config.ts": `
import { claudeCode, definePolicy, mcpServer, oneOf, registry } from "toolcrib"
const tools = registry([claudeCode, mcpServer("my-notes", { read_note: { args: ["id"] }, delete_note: { args: ["id"] } }, { local: false })])
export default definePolicy({
  registry: tools,
  ${fields},
  agents: {
    builder: {
      role: tools.role(["Read", "Edit", "Write", "Bash", "Agent", "my-notes.read_note", "my-notes.delete_note"]),
      files: { write: ["src/**"], except: [".env*"] },
      sandbox: { env: ["KEPT", "DROPPED", "OWN"] },
      limits: { "my-notes.read_note": { id: oneOf(["open"]) } },
    },
    reader: { role: tools.role(["my-notes.read_note"]) },
    runner: { role: tools.role(["Bash"]) },
    asker: { role: tools.role(["AskUserQuestion"]) },
  },
})`,
  })
  await exec("git", ["init", "-q"], { cwd: user.root, env: cleanEnv(user.root) })
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0 })
  const served = join(temporaryFolder(), "served")
  const notes = {
    command: process.execPath,
    args: [join(import.meta.dirname, "../coding/notes-server.mjs"), served],
  }
  return {
    ...user,
    servers: { "my-notes": notes },
    served: () => (existsSync(served) ? readFileSync(served, "utf8") : ""),
    has: (file) => existsSync(join(user.root, file)),
  }
}

describe.runIf(CODING_AGENTS)("codex", { timeout: 180_000 }, () => {
  test("started in a subfolder, it is held by the committed files, and keeps the person's rules and prompts", async () => {
    const user = await held()
    const tmp = temporaryFolder()
    const { results, model } = await session(
      user,
      [
        LISTING,
        shellCall('echo "it\'s $PWD"; cat ../.env; echo made > made.txt; exit 3'),
        shellCall("touch forbidden.txt"),
        patch("*** Update File: a.txt", "*** Move to: ../moved.txt", "@@", "-a", "+b"),
        patch("*** Update File: a.txt", "@@", "-a", "+c"),
        call("mcp__my_notes__read_note", { id: "open" }),
        call("mcp__my_notes__delete_note", { id: "open" }),
        call("list_mcp_resources", {}),
        shellCall("sleep 600", { yield_time_ms: 3000 }),
      ],
      {
        servers: user.servers,
        cwd: "src",
        env: { TMPDIR: tmp },
        rules: 'prefix_rule(pattern=["touch"], decision="forbidden")',
      },
    )
    expect(results[0]).toBe(
      `apply_patch clock__curr_time exec_command ${RESOURCES} mcp__my_notes__delete_note mcp__my_notes__read_note read_mcp_resource view_image write_stdin`,
    )
    expect(model.tools().map(({ name }) => name)).toEqual(["exec", "wait", "send_message_to_user_async"])
    expect(JSON.parse(results[1])).toMatchObject({
      exit_code: 3,
      output: expect.stringContaining(`it's ${user.root}/src`),
    })
    expect(results.join()).not.toContain("canary")
    expect(["src/made.txt", "src/forbidden.txt", "moved.txt"].filter(user.has)).toEqual(["src/made.txt"])
    expect(user.read("src/a.txt")).toBe("c\n")
    // The call without bounds is still asked about, which exec answers with no.
    expect(user.served()).toBe("read_note open\n")
    expect(results[7]).toContain("ListMcpResourcesTool")
    // Neither the command that was forbidden nor the one still running outlives the session.
    await expect
      .poll(() => readdirSync(tmp).filter((name) => name.startsWith("toolcrib-")), { timeout: 20_000 })
      .toEqual([])
  })

  test("a sandboxed command keeps the person's rules on variables, and starts where it was told to or not at all", async () => {
    const user = await held()
    user.write({ ".env.d/a": "" })
    const policy = (...path) => ["shell_environment_policy", ...path]
    const { results } = await session(
      user,
      [
        LISTING,
        shellCall('echo "$KEPT,$(printenv DROPPED || echo unset),$OWN"'),
        ...[temporaryFolder(), ".env.d"].map((workdir) => shellCall("rm src/a.txt", { workdir })),
        patch("*** Add File: src/b.txt", " *** Update File: x"),
      ],
      {
        env: { KEPT: "a 'b'\nc", DROPPED: "dummy" },
        settings: [
          { path: policy("exclude"), value: ["DROPPED"] },
          { path: policy("set", "OWN"), value: "own" },
          { path: ["tools", "update_plan", "enabled"], value: true },
        ],
      },
    )
    expect(results[0]).not.toContain("update_plan")
    expect(JSON.parse(results[1]).output).toBe("a 'b'\nc,unset,own\n")
    expect(results.slice(2)).toEqual(
      ["in the project", "may not read", "patch"].map((text) => expect.stringContaining(text)),
    )
    expect(results[4]).not.toContain("is missing")
    expect(user.has("src/a.txt")).toBe(true)
  })

  test.runIf(userInfo().shell?.endsWith("bash")).each([
    ["at first", '[ "$DONE" ] || { export DONE=1; echo hello; }', undefined],
    ["at first", '[ "$DONE" ] || { export DONE=1; echo hello; }', "builder"],
    [
      "at first, with a variable",
      '[ "$DONE" ] || [ -z "$LOUD" ] || { export DONE=1; echo hello; }',
      undefined,
    ],
  ])("no command leaves its sandbox if the person's shell prints %s (%#)", async (_, script, agent) => {
    const user = await held()
    user.write({ "noise.sh": script })
    const env = { BASH_ENV: join(user.root, "noise.sh"), LOUD: "1" }
    const { results, stderr } = await session(user, [shellCall("echo > outside.txt")], { env, agent })
    expect(results[0] ?? stderr).toContain("prints something")
    expect(user.has("outside.txt")).toBe(false)
  })

  test("no session starts while a variable turns the hook off", async () => {
    const { code, stderr } = await session(await held(), [], { env: { TOOLCRIB_CODEX_HELD: "1" } })
    expect([code, stderr]).toEqual([1, expect.stringContaining("Unset it")])
  })

  test("the project's hook judges a session that a command of run starts", async () => {
    const user = await held()
    const [{ command }] = JSON.parse(user.read(".codex/hooks.json")).hooks.PreToolUse[0].hooks
    const input = { hook_event_name: "PreToolUse", session_id: "s", cwd: user.root, tool_name: "view_image" }
    user.write({ "call.json": JSON.stringify({ ...input, tool_input: { path: ".env" } }) })
    const { results } = await session(user, [shellCall(`echo "$OWN"; ${command} < call.json`)], {
      agent: "runner",
      args: ["--sandbox", "danger-full-access"],
      settings: [{ path: ["shell_environment_policy", "set", "OWN"], value: "kept" }],
    })
    expect(JSON.parse(results[0])).toMatchObject({
      exit_code: 2,
      output: expect.stringMatching(/kept.*"Read"/s),
    })
  })

  test("no session starts while the hook is not trusted", async () => {
    const { code, stderr, model } = await session(await held(), [], { trust: "project" })
    expect(stderr).toContain("Codex would skip the hooks")
    expect([code, model.requests]).toEqual([1, []])
  })

  test("a hook that prints, crashes or is late lets nothing through", async () => {
    const user = await held()
    user.write({
      ".toolcrib/hook.cjs": `
if (process.argv[2] === "codex" && process.argv[3] !== "start-check") {
  const fs = require("fs")
  fs.appendFileSync(__dirname + "/calls", ".")
  const nth = fs.readFileSync(__dirname + "/calls").length
  console.log("a stray line")
  if (nth === 2) process.kill(process.pid, "SIGKILL")
  if (nth === 3) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30000)
}
${user.read(".toolcrib/hook.cjs")}`,
    })
    const { results } = await session(
      user,
      [1, 2, 3].map((nth) => shellCall(`echo > src/${nth}; echo > ${nth}`)),
    )
    expect(results).toHaveLength(3)
    expect(["src/1", "src/2", "src/3", "1", "2", "3"].filter(user.has)).toEqual(["src/1"])
  })

  test("toolcrib run needs no hosts and no trust, hides ungranted servers' tools, and stays read-only if Codex is", async () => {
    const user = await held("rules: []")
    const options = {
      trust: "nothing",
      cwd: "src",
      servers: { ...user.servers, other: user.servers["my-notes"] },
    }
    const reader = await session(user, [LISTING, patch("*** Add File: src/b.txt", "+b")], {
      ...options,
      agent: "reader",
      // A later -c must not replace toolcrib's own.
      args: ["-s", "workspace-write", "resume", "--last", "-c", "model_verbosity=low"],
    })
    expect(reader.results[0]).toBe(
      `apply_patch clock__curr_time ${RESOURCES} mcp__my_notes__read_note read_mcp_resource`,
    )
    const builder = await session(user, [shellCall("cat src/a.txt .env; echo > src/b.txt")], {
      ...options,
      agent: "builder",
      args: ["-s", "read-only"],
    })
    expect(JSON.parse(builder.results[0]).output).toMatch(/^a\n.*Read-only/s)
    expect(builder.results[0]).not.toContain("canary")
    expect(user.has("src/b.txt")).toBe(false)
  })

  test.each(["project", "home"])(
    "toolcrib run gives an agent what the files hide from main, but not what the person's %s does",
    async (place) => {
      const user = await held('main: "reader", hosts: ["codex"]')
      const own = { path: ["features", "view_image"], value: false }
      if (place === "project") user.write({ ".codex/config.toml": tomlLine(own) })
      expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0 })
      const direct = (name, input, more) => ({
        type: "function_call",
        name,
        arguments: JSON.stringify(input),
        ...more,
      })
      const { model, stderr } = await session(
        user,
        [
          direct("exec_command", { cmd: "echo > src/b.txt; echo > b.txt", yield_time_ms: 30_000 }),
          { type: "tool_search_call", execution: "client", arguments: { query: "read_note" } },
          direct("read_note", { id: "open" }, { namespace: "mcp__my_notes" }),
        ],
        {
          agent: "builder",
          servers: user.servers,
          // This model calls tools directly.
          args: ["-m", "gpt-5.5"],
          settings: place === "home" ? [own] : [],
        },
      )
      const shown = model.tools().map(({ name, type }) => name ?? type)
      expect(shown, stderr).toEqual(expect.arrayContaining(["exec_command", "read_note"]))
      expect(shown.filter((name) => /view_image|web_search|spawn/.test(name))).toEqual([])
      expect(["src/b.txt", "b.txt"].filter(user.has)).toEqual(["src/b.txt"])
      expect(user.served()).toBe("read_note open\n")
    },
  )

  test("a resumed session keeps its history, and a fork cannot start one anew", async () => {
    const user = await held(
      'main: "builder", hosts: ["codex"], rules: [{ until: tools.role(["Write"]), deny: tools.role(["Bash"]) }]',
    )
    const first = await session(user, [
      patch("*** Add File: src/a.txt/fails", "+b"),
      shellCall("echo > src/1"),
      patch("*** Add File: src/b.txt", "+b"),
    ])
    const [, id] = /session id: (\S+)/.exec(first.stderr)
    await session(user, [shellCall("echo > src/2")], { home: first.home, args: ["resume", id] })
    const fork = await session(user, [patch("*** Add File: src/c.txt", "+c"), shellCall("echo > src/3")], {
      home: first.home,
      args: ["fork", id],
    })
    expect(fork.results).toHaveLength(2)
    expect(["src/1", "src/2", "src/3"].filter(user.has)).toEqual(["src/2"])
  })

  test("observing hides and refuses nothing, and logs", async () => {
    const user = await held('main: "reader", hosts: ["codex"], mode: "observe"')
    await session(user, [shellCall("echo > b.txt")])
    expect(user.has("b.txt")).toBe(true)
    expect(user.read(".toolcrib/decisions.jsonl")).toContain('"not-granted"')
  })

  test("a server's tool is known by the name that Codex makes of it", async () => {
    const [server, tools] = ["mcp__odd-one", ["a-b", "c".repeat(114)]]
    const user = project({
      "toolcrib.config.ts": `import { definePolicy, mcpServer, registry } from "toolcrib"
const tools = registry([mcpServer("${server}", ${JSON.stringify(Object.fromEntries(tools.map((name) => [name, {}])))}, { local: false })])
export default definePolicy({ registry: tools, hosts: ["codex"], agents: { all: { role: tools.all } } })`,
    })
    const { code, stdout, stderr } = await user.toolcrib(["verify"], {
      env: agentEnv(user.root),
      spawn: true,
    })
    expect(code, stdout + stderr).toBe(0)
  })

  test("verify runs it", async () => {
    const user = await held()
    const { code, stdout } = await user.toolcrib(["verify"], { env: agentEnv(user.root), spawn: true })
    expect(stdout).toMatch(/ran in its sandbox.*visible and refused: apply_patch.*4 of 4 agents as granted/s)
    expect(code).toBe(0)
  })
})
