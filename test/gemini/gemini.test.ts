import { spawnSync } from "node:child_process"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { gemini } from "../../src/hosts/gemini/host.js"
import { spell } from "../../src/hosts/gemini/names.js"
import { cleanEnv, project } from "../support/project.js"
import { config, generated } from "./support.js"

function hook(user, agent, tool_name, tool_input, more = {}, env = {}) {
  const event = {
    hook_event_name: "BeforeTool",
    session_id: "s",
    cwd: user.root,
    tool_name,
    tool_input,
    ...more,
  }
  const { status, stdout, stderr } = spawnSync(process.execPath, [".toolcrib/hook.cjs", "gemini"], {
    cwd: user.root,
    env: cleanEnv(user.root, { TOOLCRIB_AGENT: agent, ...env }),
    input: JSON.stringify(event),
    encoding: "utf8",
  })
  return status === 0 ? JSON.parse(stdout).decision : stderr
}

test("the hook judges what Gemini would really do", async () => {
  const user = await generated()
  const fetch = (prompt) => ["tester", "web_fetch", { prompt }]
  const from = (server_name) => ({ mcp_context: { server_name, tool_name: "read_note" } })
  for (const [expected, ...call] of [
    [/^allow$/, ...fetch("Sum up https://docs.example.com/a and https://docs.example.com/b")],
    [/may not make/, ...fetch("Compare https://docs.example.com/a with https://other.example.org/")],
    [/may not make/, ...fetch("https://docs.example.com/a,https://other.example.org/")],
    [/might fetch "other.example.org\/a"/, ...fetch("https://docs.example.com/a and other.example.org/a")],
    [
      /may not make/,
      "tester",
      "web_fetch",
      { prompt: "https://docs.example.com/", url: "https://other.example.org/" },
    ],
    [/^allow$/, "tester", "run_shell_command", { command: "npm test", dir_path: "." }],
    [/another folder/, "tester", "run_shell_command", { command: "npm test", dir_path: "src" }],
    [/"additional_permissions"/, "lead", "run_shell_command", { command: "ls", additional_permissions: {} }],
    [/for an option/, "lead", "grep_search", { pattern: "--no-index", dir_path: "src" }],
    [/holds an excepted path/, "lead", "list_directory", { dir_path: "." }],
    [/in dir_path/, "lead", "glob", { pattern: `{a,${user.root}/SRC/*}`, dir_path: "src" }],
    [/hex digits/, "lead", "write_file", { file_path: "src/%2e%2e/a", content: "" }],
    [/does not hold/, "lead", "invoke_agent", { agent_name: "reader", prompt: "" }],
    [/^allow$/, "lead", "mcp_notes_read_note", { id: "open" }, from("notes")],
    [/does not hold/, "lead", "mcp_notes_read_note", { id: "open" }, from("mcp_notes")],
    [/^ask$/, "reader", "write_file", { file_path: "a", content: "" }, {}, { TOOLCRIB_GEMINI_ASKS: "[]" }],
  ])
    expect(hook(user, ...call), JSON.stringify(call)).toMatch(expected)
})

test("a link within what may be read does not stop a search", async () => {
  const user = await generated(undefined, { "env/lib/a.py": "" })
  symlinkSync("lib", join(user.root, "env/lib64"))
  symlinkSync("/bin/sh", join(user.root, "env/python"))
  expect(hook(user, "lead", "glob", { pattern: "src/**/*.py" })).toBe("allow")
  expect(hook(user, "lead", "glob", { pattern: "py*", dir_path: "env" })).toContain("follow the link")
})

test("only a command that succeeded opens what waits for it", async () => {
  const user = await generated()
  const after = (llmContent) => {
    const more = { hook_event_name: "AfterTool", tool_response: { llmContent } }
    hook(user, "tester", "run_shell_command", { command: "npm test", dir_path: "+toolcrib/../" }, more)
    return hook(user, "tester", "google_web_search", { query: "a" })
  }
  expect(JSON.parse(user.read(".gemini/settings.json")).hooks.AfterTool).toHaveLength(1)
  expect(after("Output: no\nExit Code: 1")).toContain("may not make")
  expect(after("Output: yes")).toBe("allow")
})

test("a Gemini in which the hook was disabled stays stopped when the settings are restored", async () => {
  const user = await generated()
  const settings = user.read(".gemini/settings.json")
  const watch = (pid, session_id) =>
    spawnSync(process.execPath, [".toolcrib/hook.cjs", "gemini", `${pid}`], {
      cwd: user.root,
      env: cleanEnv(user.root),
      input: JSON.stringify({ hook_event_name: "BeforeModel", session_id }),
    }).status
  user.write({ ".gemini/settings.json": '{ /* off */ "hooksConfig": { "disabled": ["toolcrib"] } }' })
  expect(watch(process.pid, "s")).toBe(2)
  user.write({ ".gemini/settings.json": settings })
  expect([process.pid, process.ppid].map((pid) => watch(pid, "cleared"))).toEqual([2, 0])
})

test("without main, the user's switch for all hooks stays theirs, and run obeys it", async () => {
  const user = await generated('hosts: ["gemini"],', {
    ".gemini/settings.json": '{ "hooksConfig": { "enabled": false } }',
  })
  expect((await user.toolcrib(["run", "gemini", "reader"])).stderr).toContain("hooksConfig.enabled")
})

test("names that Gemini shortens to one fail generate", async () => {
  const [one, other] = ["1", "2"].map((middle) => "a".repeat(30) + middle + "b".repeat(30))
  const text = config().replace("delete_note: {", `${one}: {}, ${other}: {}, delete_note: {`)
  const user = project({ "toolcrib.config.ts": text.replace('"notes.delete_note"', `"notes.${one}"`) })
  const { code, stderr } = await user.toolcrib(["generate"])
  expect(code).toBe(1)
  expect(stderr).toMatch(
    /toolcrib.config.ts:\d+:\d+ +gemini cannot hold agent "plain" to its grant with "role"/,
  )
  expect(spell("my srv", "a.b-c")).toBe("mcp_my_srv_a.b-c")
})

test.each([
  [
    ".gemini/settings.json",
    (text) => text.replace('"enabled": true', '"enabled": true, "disabled": ["toolcrib"]'),
  ],
  [".gemini/settings.json", (text) => text.replace('"enabled": true', '"enabled": false')],
  [".gemini/settings.json", (text) => text.replace('"enabled"', '"disabled": ["toolcrib-watch"], "enabled"')],
  [".gemini/toolcrib/denials.toml", (text) => text.replace('"deny"', '"allow"')],
  [".gemini/.env", () => "export TOOLCRIB_AGENT=plain"],
  [".gemini/.env", () => "A=b\rSHELLOPTS=noexec"],
])("check fails when %s lifts the enforcement (%#)", async (file, change) => {
  const user = await generated(undefined, { ".gemini/.env": "A=b" })
  expect(user.read(file)).not.toContain(user.root)
  user.write({ [file]: change(user.read(file)) })
  expect(await user.toolcrib(["check"])).toMatchObject({ code: 1, stderr: expect.stringContaining(file) })
})

test("run refuses what would lift the enforcement", async () => {
  const user = await generated()
  const run = (args, env) => user.toolcrib(["run", "gemini", "reader", "--", ...args], { env })
  const refused = { code: 2, stderr: expect.stringContaining("cannot hold gemini") }
  for (const arg of ["--policy=a", "--adminPolicy", "--acp", "-ys", "--worktree"])
    expect(await run([arg])).toMatchObject(refused)
  expect(await run([], { GEMINI_SANDBOX: "docker" })).toMatchObject(refused)
  expect(await run([], { GEMINI_RESTRICTED_MODE: "true" })).toMatchObject(refused)

  user.write({ "toolcrib.config.ts": config("") })
  expect((await run([])).stderr).toContain('Add "gemini" to hosts')
})

test.each([
  ['main: "lead"', /Agent "lead" is held on gemini, where it can start no subagents/],
  ['main: "reader"', /Agent "reader" is held on gemini, where a call that needs approval is refused/],
  ['main: "plain"', /^(?!.*is held)/],
  ['main: "lead", mode: "observe"', /^(?!.*is held)/],
])("with %s, generate says what falls short", async (top, said) => {
  const user = project({ "toolcrib.config.ts": config(`${top}, hosts: ["gemini"],`) })
  const { code, stdout } = await user.toolcrib(["generate"])
  expect(code).toBe(0)
  expect(stdout.replace(/\s+/g, " ")).toMatch(said)
})

test("show is told that no agent but main is held", () => {
  expect(gemini.placeOf({ data: { main: "lead" } }, "reader")).toBeUndefined()
})
