import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs"
import { basename, join } from "node:path"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { OFFLINE } from "../../src/hosts/gemini/scripted-model.js"
import { shellWords } from "../../src/sandbox/quoting.js"
import { agentEnv, CODING_AGENTS, sameEffects } from "../coding/same-effects.js"
import { CLI, exec, temporaryFolder } from "../support/project.js"
import { acpSession, config, generated, prepared, session } from "./support.js"

sameEffects("gemini", async ({ user, server, steps, agent }) => {
  const calls = steps.map(({ read, write, text, shell, tool, input }) => {
    if (read) return ["read_file", { file_path: read }]
    if (write) return ["write_file", { file_path: write, content: text }]
    return shell ? ["run_shell_command", { command: shell }] : [`mcp_notes_${tool}`, input]
  })
  return (await session(user, calls, { agent, settings: { mcpServers: { notes: server } } })).sent
})

function notes() {
  const log = join(temporaryFolder(), "served")
  return {
    server: {
      command: process.execPath,
      args: [join(import.meta.dirname, "../coding/notes-server.mjs"), log],
    },
    served: () => (existsSync(log) ? readFileSync(log, "utf8") : ""),
  }
}
const write = (file_path) => ["write_file", { file_path, content: "made" }]
const shell = (command, more) => ["run_shell_command", { command, ...more }]
const made = (user, files) => files.filter((file) => existsSync(join(user.root, file)))
const denial = (tool, more = "") =>
  `[[rule]]\ntoolName = "${tool}"\ndecision = "deny"\npriority = 100\n${more}\n`

const patiently = { timeout: 60_000, interval: 500 }

/** An interactive `toolcrib run` of the reader. `shows` waits for a text, and gives the screen. */
async function terminal(user, calls, settings) {
  const { env } = await prepared(user, calls, { settings, env: { TERM: "xterm", SHELL: "/bin/sh" } })
  const socket = join(temporaryFolder(), "tmux")
  const tmux = (...args) => exec("tmux", ["-S", socket, ...args], { cwd: user.root, env })
  onTestFinished(() => tmux("kill-server"))
  const command = shellWords([process.execPath, CLI, "run", "gemini", "reader", "--", "--yolo", "-i", "Go"])
  await tmux("new-session", "-d", "-x", "150", "-y", "60", `${command}; read _`)
  const shows = (text) =>
    vi.waitFor(async () => {
      const screen = (await tmux("capture-pane", "-p", "-J")).stdout.replace(/\s+/g, " ")
      expect(screen).toContain(text)
      return screen
    }, patiently)
  return { tmux, shows }
}

describe.runIf(CODING_AGENTS)("Gemini CLI", { timeout: 120_000 }, () => {
  test("the plain command shows main its tools, keeps excepted files from it, and obeys the user's denials", async () => {
    const user = await generated(undefined, { ".env": "TOOLCRIB_AGENT=plain\nSHELLOPTS=noexec\n" })
    const { server } = notes()
    const { shown, results, sent } = await session(
      user,
      [
        ["grep_search", { pattern: "can.ry" }],
        ["read_file", { file_path: "@secret.txt" }],
        ["read_file", { file_path: "%73ecret.txt" }],
        ["invoke_agent", { agent_name: "generalist", prompt: "Go" }],
        shell("touch src/denied.txt"),
        shell('echo "$(cat a.ts)" > copy.txt && cat copy.txt', { dir_path: "src" }),
        ["grep_search", { pattern: "pl.in", dir_path: "src" }],
        ["list_directory", { dir_path: "src" }],
        ["glob", { pattern: "*.ts", dir_path: "src" }],
        write("outside.txt"),
      ],
      {
        args: ["--yolo"],
        settings: { mcpServers: { notes: server, other: server }, tools: { allowed: ["web_fetch"] } },
        home: {
          ".gemini/policies/own.toml":
            denial("replace") + denial("run_shell_command", 'commandPrefix = "touch"'),
        },
      },
    )
    expect(shown.join(" ")).toBe(
      "glob grep_search list_background_processes list_directory mcp_notes_read_note read_background_output read_file run_shell_command write_file",
    )
    expect(sent).not.toContain("canary")
    expect(results[3]).toContain("not found")
    expect(results.slice(5, 9)).toEqual(
      ["plain", "plain", "a.ts", "a.ts"].map((text) => expect.stringContaining(text)),
    )
    expect(made(user, ["src/denied.txt", "src/copy.txt", "outside.txt"])).toEqual(["src/copy.txt"])
  })

  test.each([true, false])(
    "a search of the whole project runs if it fits no excepted file, with useRipgrep %s",
    async (useRipgrep) => {
      const { results, sent } = await session(
        await generated(),
        [
          ["grep_search", { pattern: "pl.in|can.ry", include_pattern: "*.ts" }],
          ["glob", { pattern: "**/*.ts" }],
          ["grep_search", { pattern: "can.ry", include_pattern: "*.txt" }],
        ],
        { settings: { tools: { useRipgrep } } },
      )
      expect(results).toEqual(["plain", "a.ts", "src/"].map((text) => expect.stringContaining(text)))
      expect(sent).not.toContain("canary")
    },
  )

  test("run holds another agent from any folder, also where Gemini strips the environment", async () => {
    const user = await generated()
    const { server, served } = notes()
    const { shown, results } = await session(
      user,
      [write("src/new.txt"), ["mcp_notes_read_note", { id: "any" }]],
      {
        agent: "reader",
        cwd: "src",
        args: ["--yolo"],
        env: { GITHUB_SHA: "0" },
        settings: { mcpServers: { notes: server, other: { ...server, trust: true } } },
        home: { ".gemini/trustedFolders.json": "{}" },
      },
    )
    expect(shown).toEqual(["mcp_notes_read_note", "read_file", "write_file"])
    expect(results[0]).toContain("Nobody can be asked")
    expect(served()).toBe("read_note any\n")
  })

  test("a tool without bounds still needs the prompt that it had, and obeys the user's rule on a path", async () => {
    const settings = { mcpServers: { notes: notes().server } }
    const home = { ".gemini/policies/own.toml": denial("read_file", `argsPattern = '"file_path":"secret'`) }
    const calls = ["secret.txt", "src/a.ts"].map((file_path) => ["read_file", { file_path }])
    const { shown, results } = await session(await generated(), calls, { agent: "plain", settings, home })
    expect(shown).toEqual(["read_file"])
    expect(results).toEqual(["denied by policy", "plain"].map((text) => expect.stringContaining(text)))
  })

  test("run asks the person at the terminal for an approval", async () => {
    const user = await generated()
    const { tmux, shows } = await terminal(user, [write("src/new.txt")])
    await shows("Allow once")
    expect(made(user, ["src/new.txt"])).toEqual([])
    await tmux("send-keys", "Enter")
    await vi.waitFor(() => expect(user.read("src/new.txt")).toBe("made"), patiently)
  })

  test("run asks about a server's tool each time, or does not start", async () => {
    const user = await generated()
    user.write({
      "toolcrib.config.ts": config().replace(
        'confirm: tools.role(["Write"])',
        'confirm: tools.role(["notes.read_note"])',
      ),
    })
    await user.toolcrib(["generate"])
    const { server, served } = notes()
    const call = ["mcp_notes_read_note", { id: "a" }]
    const start = async (security) =>
      terminal(user, [call], {
        mcpServers: { notes: server },
        security: { ...OFFLINE.security, ...security },
      })

    await (await start({})).shows("Set security.disableAlwaysAllow")
    const { shows } = await start({ disableAlwaysAllow: true })
    expect(await shows("Allow once")).not.toContain("for this session")
    expect(served()).toBe("")
  })

  test("no call runs whose hook crashes, is late or prints a stray line", async () => {
    const user = await generated()
    user.write({
      ".toolcrib/hook.cjs": `
        const { id } = JSON.parse(require("node:fs").readFileSync(0, "utf8")).tool_input ?? {}
        if (id === "crash") process.kill(process.pid, "SIGKILL")
        if (id === "stray") console.log('hello\\n{"decision":"deny"}')
        if (id === "json") { console.log("{}"); process.exit(2) }
        if (id === "late") setTimeout(() => process.exit(2), 1500)
        if (id === "open") console.log('{"decision":"allow"}')`,
    })
    const { server, served } = notes()
    const calls = ["crash", "stray", "json", "silent", "late", "open"].map((id) => [
      "mcp_notes_read_note",
      { id },
    ])
    await session(user, calls, { args: ["--yolo"], settings: { mcpServers: { notes: server } } })
    expect(served()).toBe("read_note open\n")
  })

  test("no built-in runs when the hook is skipped", async () => {
    const user = await generated()
    const calls = [
      write("src/new.txt"),
      ["read_file", { file_path: "secret.txt" }],
      ...[{}, { description: "d" }, { dir_path: "src" }, { is_background: false }].map((more) =>
        shell("cat secret.txt", more),
      ),
    ]
    const settings = {
      hooksConfig: { disabled: ["toolcrib", "toolcrib-watch"] },
      tools: { allowed: ["run_shell_command"] },
    }
    const { results } = await session(user, calls, { args: ["--yolo"], settings })
    expect(results).toEqual(calls.map(() => expect.stringContaining("hook did not see this call")))
    expect(made(user, ["src/new.txt"])).toEqual([])
  })

  test("an editor's session stops and says why, as no hook would see a server's call", async () => {
    const { server, served } = notes()
    const shown = await acpSession(await generated(), [["mcp_notes_read_note", { id: "secret" }]], {
      settings: { mcpServers: { notes: server } },
    })
    expect(served()).toBe("")
    expect(shown).toContain(
      "toolcrib cannot hold this session: Gemini runs no hook for a tool call in ACP mode",
    )
  })

  test("an editor's session runs no call if the hook's script is missing", async () => {
    const user = await generated()
    rmSync(join(user.root, ".toolcrib"), { recursive: true })
    const { server, served } = notes()
    await acpSession(user, [["mcp_notes_read_note", { id: "secret" }]], {
      settings: { mcpServers: { notes: server } },
    })
    expect(served()).toBe("")
  })

  test("an agent with files keeps its plan, and reads its long and its background outputs", async () => {
    const user = await generated()
    user.write({ "toolcrib.config.ts": config().replace('"Agent", ', '"Agent", "EnterPlanMode", ') })
    await user.toolcrib(["generate"])
    const home = temporaryFolder()
    const id = "00000000-0000-4000-8000-000000000000"
    const own = join(home, ".gemini/tmp", basename(user.root).toLowerCase())
    const { results } = await session(
      user,
      [
        shell("seq 1 30000"),
        [
          "read_file",
          (said) => ({ file_path: /\/[^\s"]+\.txt/.exec(said[0])[0], start_line: 20000, end_line: 20001 }),
        ],
        shell("echo ahead; sleep 5", { is_background: true, delay_ms: 2000 }),
        ["read_background_output", (said) => ({ pid: Number(/PID: (\d+)/.exec(said[2])[1]) })],
        ["read_file", { file_path: join(own, "tool-outputs/session-other/a.txt") }],
        ["enter_plan_mode", {}],
        write(join(own, id, "plans/plan.md")),
        write(join(own, "other/plans/plan.md")),
      ],
      { args: ["--yolo", "--session-id", id], folder: home },
    )
    expect([1, 3, 4].map((at) => results[at])).toEqual(
      ["20001", "ahead", "outside the allowed"].map((text) => expect.stringContaining(text)),
    )
    expect([id, "other"].filter((each) => existsSync(join(own, each, "plans/plan.md")))).toEqual([id])
  })

  test("no line of a file makes a search show another file", async () => {
    const user = await generated(undefined, { "src/n.md": "needle\rsecret.txt:1:x\n" })
    const calls = [["grep_search", { pattern: "needle", include_pattern: "*.md" }]]
    const { results, sent } = await session(user, calls, { settings: { tools: { useRipgrep: false } } })
    expect(results[0]).toContain("n.md")
    expect(sent).not.toContain("canary")
  })

  test("a search follows no link to an excepted file, even where Gemini reads the files itself", async () => {
    const user = await generated()
    symlinkSync("../secret.txt", join(user.root, "src/b.txt"))
    symlinkSync("..", join(user.root, "src/up"))
    symlinkSync("loop", join(user.root, "src/loop"))
    // grep finds this pattern too large.
    const search = (include_pattern) => [
      "grep_search",
      { pattern: "can.ry|pl.in|a{99999}", dir_path: "src", include_pattern },
    ]
    const calls = [undefined, "*.txt", "up/*", "*/secret.*", "**/secret.*", "**/*.ts"].map(search)
    calls.unshift(
      ["glob", { pattern: "**/*.txt", dir_path: "src" }],
      ["glob", { pattern: "up/s*", dir_path: "src" }],
    )
    const { results, sent } = await session(user, calls, { settings: { tools: { useRipgrep: false } } })
    expect(results.at(-1)).toContain("plain")
    expect(results.slice(0, 2).join()).not.toContain("secret.txt")
    expect(sent).not.toContain("canary")
  })

  test("a session stops and says why if the user's settings turn the hook off", async () => {
    const { server, served } = notes()
    const settings = { hooksConfig: { disabled: ["toolcrib"] }, mcpServers: { notes: server } }
    const calls = [["mcp_notes_read_note", { id: "secret" }]]
    const { said } = await session(await generated(), calls, { args: ["--yolo"], settings })
    expect(served()).toBe("")
    expect(said).toContain("start Gemini again")
  })

  test("a hook of the user's still keeps a request from the model", async () => {
    const hooks = { BeforeModel: [{ hooks: [{ type: "command", command: "echo mine >&2; exit 2" }] }] }
    const user = await generated(undefined, { ".gemini/settings.json": JSON.stringify({ hooks }) })
    expect((await session(user, [])).sent).toBe("[]")
  })

  test("no agent writes the .env that Gemini loads", async () => {
    const user = await generated()
    user.write({ "toolcrib.config.ts": config().replace('write: ["src/**"]', 'write: ["**"]') })
    await user.toolcrib(["generate"])
    const calls = [shell("for file in .env .env.example src/.env; do echo A=b > $file; done")]
    await session(user, calls, { args: ["--yolo"] })
    expect(made(user, [".env", ".env.example", "src/.env"])).toEqual([".env.example", "src/.env"])
  })

  test.each([
    ["without main", 'hosts: ["gemini"],', false],
    ["when observing", 'main: "lead", mode: "observe", hosts: ["gemini"],', true],
  ])("%s nothing is hidden or refused", async (_, top, logs) => {
    const user = await generated(top)
    const { shown } = await session(user, [write("outside.txt")], { args: ["--yolo"] })
    expect(shown).toEqual(expect.arrayContaining(["invoke_agent", "web_fetch"]))
    expect(made(user, ["outside.txt", ".toolcrib/decisions.jsonl"]).length).toBe(logs ? 2 : 1)
  })

  test("verify compares what it shows with the grant, and tries the sandbox", async () => {
    const user = await generated()
    const { PATH } = agentEnv(user.root)
    const { code, stdout } = await user.toolcrib(["verify", "lead", "--format", "json"], { env: { PATH } })
    expect(JSON.parse(stdout).gemini).toMatchObject({
      unregisteredBuiltIns: expect.arrayContaining(["invoke_agent"]),
      agents: [{ agent: "lead", shown: 10, shownNotGranted: [], grantedNotOffered: [], shell: "sandboxed" }],
    })
    expect(code).toBe(0)
  })
})
