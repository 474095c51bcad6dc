import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, describe, expect, test } from "vitest"
import { startChatModel } from "../../dist/hosts/coding/chat-model.js"
import { agentEnv, CODING_AGENTS, sameEffects, scripted } from "../coding/same-effects.js"
import { CLI, exec, temporaryFolder } from "../support/project.js"
import { config, generated, patch, TEAM } from "./policy.js"

/** Copilot unpacks itself here, once for all sessions. */
const CACHE = join(tmpdir(), `toolcrib-test-copilot-${process.pid}`)
afterAll(() => rm(CACHE, { recursive: true, force: true, maxRetries: 10 }))

const call = (tool, input) => [tool, input]
const bash = (command) => call("bash", { command, description: "Run" })
const task = (agent_type, prompt) =>
  call("task", { agent_type, prompt, name: "a", description: "Start", mode: "sync" })
const has = (user, file) => existsSync(join(user.root, file))
const logOf = (user) => user.read(".toolcrib/decisions.jsonl").trim().split("\n").map(JSON.parse)
const saying = (...texts) => texts.map((text) => expect.stringContaining(text))

/** One session: the plain command, or for an `agent` that of `toolcrib run`. */
async function session(user, calls, options = {}) {
  const {
    agent,
    scripts,
    server,
    args = ["--allow-all-tools"],
    cwd = ".",
    isTrusted = true,
    env,
    run = exec,
  } = options
  const home = temporaryFolder()
  const served = join(home, "served")
  const notes = server ?? {
    command: process.execPath,
    args: [join(import.meta.dirname, "../coding/notes-server.mjs"), served],
  }
  mkdirSync(join(home, ".copilot"))
  writeFileSync(
    join(home, ".copilot/config.json"),
    JSON.stringify({ trustedFolders: isTrusted ? [user.root] : [] }),
  )
  writeFileSync(
    join(home, ".copilot/mcp-config.json"),
    JSON.stringify({ mcpServers: { notes: { ...notes, tools: ["*"] } } }),
  )
  await exec("git", ["init", "-q"], { cwd: user.root, env: agentEnv(home) })
  const model = await startChatModel(
    Object.fromEntries(
      Object.entries({ ...scripts, "Do the steps.": calls }).map(([key, each]) => [
        key,
        scripted(each, () => model.chat(key)),
      ]),
    ),
  )
  const [program, ...start] = agent ? [process.execPath, CLI, "run", "copilot", agent, "--"] : ["copilot"]
  const ended = await run(program, [...start, ...args, run === exec ? "-p" : "-i", "Do the steps."], {
    cwd: join(user.root, cwd),
    env: agentEnv(home, {
      XDG_CACHE_HOME: CACHE,
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_BASE_URL: model.url,
      COPILOT_MODEL: "scripted",
      MODEL_URL: model.url,
      ...env,
    }),
  })
  model.close()
  expect(ended).toMatchObject({ code: 0 })
  return {
    ...model.chat("Do the steps."),
    model,
    served: existsSync(served) ? readFileSync(served, "utf8") : "",
  }
}

/** Runs it in a terminal, and approves the first thing that it asks. */
async function approving(program, args, options) {
  const socket = join(temporaryFolder(), "tmux")
  const tmux = (...words) => exec("tmux", ["-S", socket, ...words], options)
  const shows = (text) =>
    expect
      .poll(async () => (await tmux("capture-pane", "-p")).stdout, { timeout: 40_000, interval: 300 })
      .toContain(text)
  await tmux("new", "-d", "-x", "150", "-y", "60", program, ...args)
  try {
    await shows("Do you want to allow this tool call?")
    await tmux("send-keys", "Enter")
    await shows("Done.")
    return { code: 0 }
  } finally {
    await tmux("kill-session")
  }
}

sameEffects("copilot", async ({ user, server, steps, agent }) => {
  const calls = steps.map(({ read, write, text, shell, tool, input }) => {
    if (read) return call("view", { path: join(user.root, read) })
    if (write) return call("create", { path: join(user.root, write), file_text: text })
    return shell ? bash(shell) : call(`notes-${tool}`, input)
  })
  return JSON.stringify((await session(user, calls, { server, agent })).model.requests)
})

describe.runIf(CODING_AGENTS)("copilot", { timeout: 120_000 }, () => {
  test.each([undefined, "lead"])(
    "subagents have their own grant, pass it on, and share a budget, as %s",
    async (agent) => {
      const user = await generated(
        config(TEAM, 'rules: [{ atMost: 2, of: tools.role(["notes.read_note"]) }]'),
      )
      const create = (path) => call("create", { path: join(user.root, path), file_text: "" })
      const note = (id) => call("notes-read_note", { id })
      const { shown, results, model, served } = await session(
        user,
        [
          note("lead"),
          task("general-purpose", "Never."),
          task(agent ? "toolcrib:writer" : "writer", "Write."),
          create("src/lead"),
        ],
        {
          agent,
          scripts: {
            "Write.": [create("docs/child"), create("src/child"), task("general-purpose", "Help.")],
            "Help.": [
              create("docs/grandchild"),
              call("edit", { path: "src/a.ts", old_str: "KEY", new_str: "" }),
              note("one"),
              note("two"),
            ],
          },
        },
      )
      const files = ["docs/child", "docs/grandchild", "src/child", "src/lead"]
      expect(files.filter((file) => has(user, file))).toEqual(files.slice(0, 2))
      expect(user.read("src/a.ts")).toBe("KEY")
      expect(served).toBe("read_note lead\nread_note one\n")
      expect(results[1]).toContain('must be one of "writer"')
      expect(model.chat("Write.").shown).not.toContain("view")
      expect(shown.includes("bash")).toBe(!agent)
    },
  )

  test("run shows exactly the grant, from a subfolder of an untrusted project whose hosts lack copilot", async () => {
    const agents =
      '{ lead: { role: tools.role(["Edit", "Grep", "notes.read_note"]), files: { write: ["src/**"], except: [".env*"] } } }'
    const user = await generated(config(agents, "hosts: undefined, main: undefined"))
    const { shown, results } = await session(
      user,
      [
        call(
          "apply_patch",
          patch("*** Update File: src/a.ts", "*** Move to: moved.ts", "@@", "-KEY", "+moved"),
        ),
        call("apply_patch", patch("*** Update File: src/a.ts", "@@", "-KEY", "+KEY patched")),
        ...["src .env", ".", "src"].map((paths) =>
          call("rg", { pattern: "KEY", paths, output_mode: "content" }),
        ),
      ],
      { agent: "lead", cwd: "src", isTrusted: false, env: { COPILOT_MODEL: "gpt-5.5" } },
    )
    expect(shown).toEqual(["apply_patch", "notes-read_note", "rg"])
    expect(results).toEqual(saying("Denied", "Modified", "Denied", "KEY patched", "KEY patched"))
    expect(results.join()).not.toContain("canary")
    expect(has(user, "moved.ts")).toBe(false)
  })

  test("a search of the whole project runs if it fits no excepted file", async () => {
    const grep = (more) => call("grep", { pattern: "KEY", output_mode: "content", ...more })
    const calls = [
      grep({ glob: "*.ts" }),
      grep({ glob: "*.ts", type: "sh" }),
      call("glob", { pattern: "src/**" }),
      grep(),
      grep({ glob: ".*" }),
    ]
    const { results, model } = await session(await generated(), calls)
    expect(results).toEqual(saying("a.ts", "a.ts", "a.ts", "a.ts", '"src/"'))
    expect(JSON.stringify(model.requests)).not.toContain("canary")
  })

  test("a sandboxed command keeps the person's denials, and counts as a success only if it exits with 0", async () => {
    const agents =
      '{ lead: { role: tools.role(["Bash", "Write", "notes.read_note"]), files: { write: ["src/**"] }, confirm: tools.role(["Write"]) } }'
    const user = await generated(
      config(agents, 'rules: [{ deny: tools.role(["notes.read_note"]), until: tools.role(["Bash"]) }]'),
      { "noise.sh": "echo noise" },
    )
    const { results, served } = await session(
      user,
      [
        bash("touch denied"),
        bash("echo made > ../outside"),
        call("notes-read_note", { id: "early" }),
        bash('echo "it\'s" > made'),
        call("notes-read_note", { id: "late" }),
        call("create", { path: join(user.root, "src/unasked"), file_text: "" }),
      ],
      {
        cwd: "src",
        args: ["--yolo", "--deny-tool=shell(touch)"],
        env: { BASH_ENV: join(user.root, "noise.sh") },
      },
    )
    expect(["src/denied", "outside", "src/made", "src/unasked"].filter((file) => has(user, file))).toEqual([
      "src/made",
    ])
    expect(served).toBe("read_note late\n")
    expect([results[0], results[5]]).toEqual(saying("shell(touch)", "unable to ask"))
  })

  test("a sandboxed command runs unasked only if the person allows both it and eval", async () => {
    const user = await generated(
      config('{ lead: { role: tools.role(["Bash"]), files: { write: ["src/**"] } } }'),
    )
    const args = ["--allow-tool=shell(eval)", "--allow-tool=shell(touch)"]
    await session(user, [bash("touch src/allowed"), bash("mkdir src/other")], { args })
    expect(["src/allowed", "src/other"].filter((file) => has(user, file))).toEqual(["src/allowed"])
  })

  test("a command that a person approves still runs in its sandbox", async () => {
    const agents =
      '{ lead: { role: tools.role(["Bash"]), files: { write: ["src/**"] }, confirm: tools.role(["Bash"]) } }'
    const user = await generated(config(agents, 'hosts: ["claude", "copilot"]'))
    await session(user, [bash("echo made > src/made; echo made > outside")], {
      args: ["--yolo"],
      run: approving,
    })
    expect(["src/made", "outside"].filter((file) => has(user, file))).toEqual(["src/made"])
  })

  test("a call is refused when the hook crashes, hangs, is silent or prints a stray line", async () => {
    const user = await generated(config('{ lead: { role: tools.role(["Write"]) } }'))
    const faults = {
      none: "",
      crash: "throw new Error()",
      hang: 'process.kill(process.pid, "SIGSTOP")',
      silent: "process.exit(0)",
      before: 'console.log("{}")',
      after: 'process.on("exit", () => console.log("{}"))',
    }
    // Each call meets the next fault.
    const faulty = `const fs = require("fs"); fs.appendFileSync("count", ".")
eval(${JSON.stringify(Object.values(faults))}[fs.statSync("count").size - 1])\n`
    user.write({ ".toolcrib/hook.cjs": faulty + user.read(".toolcrib/hook.cjs") })
    const names = Object.keys(faults)
    const { results } = await session(
      user,
      names.map((name) => call("create", { path: join(user.root, name), file_text: "" })),
    )
    expect(names.filter((name) => has(user, name))).toEqual(["none"])
    expect(results.slice(1)).toEqual(saying(...names.slice(1).map(() => "gave no answer")))
  })

  test.each([
    ["both hooks", '["claude", "copilot"]', {}, "KEY", "is excepted"],
    [
      "Copilot's hook alone",
      '["claude", "copilot"]',
      { removed: ".claude/settings.json" },
      "KEY",
      "is excepted",
    ],
    [
      "Claude's hook alone",
      '["claude", "copilot"]',
      { removed: ".github/hooks" },
      "Its own hook did not run",
    ],
    ["hosts of only claude", '["claude"]', {}, 'Add "copilot" to hosts'],
    ["run and hosts of only claude", '["claude"]', { agent: "lead" }, "KEY", "is excepted"],
  ])(
    "with %s, each call is judged once or refused with a reason",
    async (_, hosts, options, first, second = first) => {
      const user = await generated(config(TEAM, `hosts: ${hosts}`))
      if (options.removed) rmSync(join(user.root, options.removed), { recursive: true })
      const { results } = await session(
        user,
        ["src/a.ts", ".env"].map((path) => call("view", { path })),
        options,
      )
      expect(results).toEqual(saying(first, second))
      if (first === "KEY") expect(logOf(user).map(({ verdict }) => verdict)).toEqual(["allow", "deny"])
    },
  )

  test("run gives an agent the prompt of its file and its own long output, and lets autopilot end", async () => {
    const agents =
      '{ lead: { role: tools.role(["Bash", "Read", "Grep"]), files: {}, agentFile: ".claude/agents/lead.md" } }'
    const user = await generated(config(agents, 'hosts: ["claude", "copilot"]'), {
      ".claude/agents/lead.md": "---\nname: lead\ndescription: Leads\n---\nYou are the lead.\n",
    })
    const saved = (results) => /Saved to: (\S+)/.exec(results[0])[1]
    const { results, model } = await session(
      user,
      [
        bash("seq 1 100000"),
        call("view", (results) => ({ path: saved(results), view_range: [500, 500] })),
        call("grep", (results) => ({ paths: saved(results), pattern: "^777$", output_mode: "content" })),
        call("view", (results) => ({ path: saved(results).replace(/output-\d+/, "output-1") })),
        call("task_complete", { summary: "Done." }),
      ],
      { agent: "lead", args: ["--yolo", "--autopilot"], env: { TMPDIR: temporaryFolder() } },
    )
    expect(results.slice(1, 4)).toEqual(saying("500", "777", "outside the allowed"))
    expect(JSON.stringify(model.requests[0])).toContain("You are the lead.")
    expect(model.requests.length).toBeLessThan(7)
  })

  test("a session that a command of run starts is held by the project's hook", async () => {
    const user = await generated(config('{ lead: { role: tools.role(["Bash"]) } }'))
    const start =
      'COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL=$MODEL_URL copilot --allow-all-tools -p "Make it."'
    const scripts = { "Make it.": [call("create", { path: join(user.root, "made"), file_text: "" })] }
    const { model } = await session(user, [bash(start)], { agent: "lead", scripts })
    expect(model.chat("Make it.").results).toEqual(saying('"Write"'))
    expect(has(user, "made")).toBe(false)
  })

  test.each([
    ["a subagent", "writer", ""],
    ["one of Claude's files", "noter", ""],
    ["one of Claude's files, without main", "noter", "main: undefined"],
  ])("%s that a person picks is not given the grant of main", async (_, picked, fields) => {
    const agents = TEAM.replace(
      "writer: {",
      'noter: { role: tools.role(["Edit"]), files: { write: ["docs/**"] }, agentFile: ".claude/agents/team/notes.md" }, writer: {',
    )
    const user = await generated(config(agents, `...{ hosts: ["claude", "copilot"], ${fields} }`), {
      ".claude/agents/team/notes.md":
        "---\nname: scribe\ndescription: Notes\ntools: Edit\n---\nWrite notes.\n",
    })
    const edit = call("edit", { path: "src/a.ts", old_str: "KEY", new_str: "" })
    const { results } = await session(user, [edit], { args: ["--allow-all-tools", "--agent", picked] })
    expect(user.read("src/a.ts")).toBe("KEY")
    expect(results).toEqual(saying("start it with toolcrib run copilot"))
  })

  test("verify runs it", async () => {
    const user = await generated(
      config(
        '{ lead: { role: tools.role(["Read", "Edit", "Bash", "notes.read_note"]), files: { write: ["src/**"] } } }',
      ),
    )
    const { code, stdout } = await exec(process.execPath, [CLI, "verify"], {
      cwd: user.root,
      env: agentEnv(temporaryFolder()),
    })
    expect([code, stdout]).toEqual([0, expect.stringMatching(/ran in its sandbox.*Copilot CLI .*1 of 1/s)])
  })
})
