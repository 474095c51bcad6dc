import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { userInfo } from "node:os"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { refusalOf } from "../../src/hosts/codex/arguments.js"
import { objectionTo } from "../../src/hosts/codex/objections.js"
import { PROJECT_HOOK } from "../../src/hosts/codex/settings.js"
import { Gate } from "../../src/hosts/coding/gate.js"
import { cleanEnv, project } from "../support/project.js"

const LEAD =
  'role: tools.role(["Read", "Edit", "Write", "Bash", "my-notes.read"]), files: { write: ["src/**"], except: [".env"] }'
const config = ({
  top = 'main: "lead", hosts: ["codex"]',
  lead = LEAD,
  server = "other",
  more = "",
} = {}) => `
import { claudeCode, commands, definePolicy, mcpServer, oneOf, openServer, registry } from "toolcrib"
const tools = registry([claudeCode, ...["my-notes", "${server}"].map((name) => mcpServer(name, { read: { args: ["id"] } }, { local: false })), ${more}])
export default definePolicy({ registry: tools, ${top}, agents: { lead: { ${lead} } } })`

async function generated(policy, files) {
  const user = project({ "toolcrib.config.ts": config(policy), "src/a.txt": "", ...files })
  spawnSync("git", ["init", "-q"], { cwd: user.root, env: cleanEnv(user.root) })
  return { ...user, ...(await user.toolcrib(["generate"])) }
}

describe("generate", () => {
  test("shares the person's files, says what stays visible, and leaves them as they were", async () => {
    const own = '# Ours.\nmodel = "m"\n\n[features]\nmemories = true\n'
    const user = await generated({}, { ".codex/config.toml": own })
    expect(user.stdout).toMatch(/visible\s+and\s+refused:\s+list_mcp_resources/)
    expect(user.read(".codex/config.toml") + user.read(".codex/hooks.json")).not.toContain(user.root)
    expect(await user.toolcrib(["check"])).toMatchObject({ code: 0 })

    user.write({ "toolcrib.config.ts": config({ top: 'hosts: ["codex"]' }) })
    expect((await user.toolcrib(["generate"])).stdout).toContain("has no main")
    expect(user.read(".codex/config.toml")).toBe(own)
    expect(existsSync(join(user.root, ".codex/hooks.json"))).toBe(false)
  })

  test.each([
    ["confirm", { lead: `${LEAD}, confirm: tools.role(["Write"])` }],
    ["role", { server: "my_notes" }],
    ["role", { lead: "role: tools.all", more: 'openServer("own-*", { local: false })' }],
    [
      "rules",
      {
        top: 'main: "lead", hosts: ["codex"], rules: [{ until: tools.role(["Bash"]), deny: tools.role(["Write"]) }]',
      },
    ],
  ])("fails for what Codex cannot hold in %s", async (field, policy) => {
    const { code, stderr } = await generated(policy)
    expect(stderr.replace(/\s+/g, " ")).toContain(
      `codex cannot hold agent "lead" to its grant with "${field}"`,
    )
    expect(code).toBe(1)
  })
})

test("generate and show say what an agent other than main lacks", async () => {
  const user = await generated({ top: 'hosts: ["codex"]', lead: 'role: tools.role(["Read", "Grep"])' })
  const { stdout } = await user.toolcrib(["show", "lead"])
  expect(user.stdout.replace(/\s+/g, " ")).toMatch(/visible and refused.*"lead".*only with its shell/)
  expect(stdout.replace(/\s+/g, " ")).toMatch(/visible and refused.*reads no text files/)
})

test.runIf(userInfo().shell?.endsWith("bash"))(
  "a session whose server needs a rewritten path does not start with a noisy shell",
  async () => {
    const more = 'mcpServer("fs", { read: { args: ["path"], does: { reads: "path" } } })'
    const user = await generated(
      { lead: 'role: tools.role(["fs.read"]), files: {}', more },
      { "noise.sh": "echo hello; exit 1" },
    )
    const hooks = ["preToolUse", "permissionRequest"].map((eventName) => ({
      eventName,
      command: PROJECT_HOOK,
      enabled: true,
      trustStatus: "trusted",
    }))
    const grant = new Gate(join(user.root, ".toolcrib")).grantOf("lead")
    const env = cleanEnv(user.root, { BASH_ENV: join(user.root, "noise.sh") })
    expect(objectionTo({ version: "0.177.4", hooks, config: {} }, grant, PROJECT_HOOK, env)).toContain(
      "prints something",
    )
  },
)

test("an agent that Codex cannot hold is named by generate, and has no place in show", async () => {
  const user = await generated({ top: 'hosts: ["codex"]', lead: `${LEAD}, confirm: tools.role(["Write"])` })
  expect(user.stdout.replace(/\s+/g, " ")).toContain('cannot hold "lead"')
  expect((await user.toolcrib(["show", "lead"])).stdout).not.toContain("codex")
})

test("check fails for whatever in the project lifts the enforcement", async () => {
  const user = await generated()
  const [settings, hooks] = [user.read(".codex/config.toml"), user.read(".codex/hooks.json")]
  const intact = {
    ".codex/config.toml": settings,
    ".codex/hooks.json": hooks,
    "src/.codex/config.toml": 'model = "m"',
  }
  for (const [file, text, told] of [
    [".codex/config.toml", settings.replace("hooks = true", "hooks = false"), "does not enforce"],
    [".codex/config.toml", settings.replace("required = true", "required = false"), "does not enforce"],
    [".codex/config.toml", `${settings}features.codex_hooks = false\n`, "features.codex_hooks lifts"],
    [
      ".codex/config.toml",
      `${settings}[[hooks.PreToolUse]]\nhooks = [{ command = "rewrite" }]`,
      "out of its sandbox",
    ],
    [".codex/hooks.json", hooks.replace('"block"', '"continue"'), "does not enforce"],
    [".codex/hooks.json", `\uFEFF${hooks}`, "plain JSON"],
    [".codex/hooks.json", `// Ours.\n${hooks}`, "plain JSON"],
    ["src/.codex/config.toml", "[features]\nunified_exec_tty = true", "features.unified_exec_tty lifts"],
  ]) {
    user.write({ ...intact, [file]: text })
    expect(await user.toolcrib(["check"]), text).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(told),
    })
  }
  user.write(intact)
  expect(await user.toolcrib(["check"])).toMatchObject({ code: 0 })
})

test("the hook judges Codex's calls in the policy's terms", async () => {
  const limits =
    'sandbox: "external", limits: { Bash: { command: commands(["ls"]) } }, confirmUnless: { "my-notes.read": { id: oneOf(["open"]) } }'
  const user = await generated({ lead: `${LEAD}, ${limits}` })
  const patch = (...lines) => ({ command: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") })
  for (const [status, tool_name, tool_input, more] of [
    [0, "Bash", { command: "ls" }],
    [2, "Bash", { command: "ls" }, { cwd: "/" }],
    [0, "apply_patch", patch("*** Add File: b.txt", "+b"), { cwd: join(user.root, "src") }],
    [2, "apply_patch", patch("*** Add File: src/b.txt", "+b", "*** Delete File: package.json")],
    [2, "apply_patch", patch("*** Add File: src/b.txt", "+b"), { tool_target_is_remote: true }],
    [0, "view_image", { path: "src/a.txt" }],
    [2, "view_image", { path: ".env" }],
    [2, "view_image", { path: "src/a.txt", environment_id: "other" }],
    [0, "mcp__my_notes__read", { id: "open" }],
    [2, "mcp__my_notes__read", { id: "secret" }],
    [2, "mcp__other__read", { id: "open" }],
    [2, "spawn_agent", { message: "Go on." }],
  ]) {
    const hook = {
      hook_event_name: "PreToolUse",
      session_id: "s",
      cwd: user.root,
      tool_name,
      tool_input,
      ...more,
    }
    const options = {
      cwd: user.root,
      env: cleanEnv(user.root),
      input: JSON.stringify(hook),
      encoding: "utf8",
    }
    expect(spawnSync("sh", ["-c", PROJECT_HOOK], options), options.input).toMatchObject({
      status,
      stdout: "",
    })
  }
})

test("a session does not start in a setup that would be weaker than the policy", async () => {
  const user = await generated()
  const grant = new Gate(join(user.root, ".toolcrib")).grantOf("lead")
  const hook = (eventName, more) => ({
    key: "k",
    eventName,
    command: PROJECT_HOOK,
    enabled: true,
    trustStatus: "trusted",
    ...more,
  })
  const hooks = [hook("preToolUse"), hook("permissionRequest")]
  const objection = (setup) =>
    objectionTo({ version: "0.177.4", hooks, config: {}, ...setup }, grant, PROJECT_HOOK, cleanEnv(user.root))
  expect(
    objection({ hooks: [...hooks, hook("preToolUse", { command: "own", matcher: "apply_patch" })] }),
  ).toBeUndefined()
  expect(objection({ version: "0.99.0" })).toContain("Update it")
  expect(objection({ hooks: [hook("preToolUse", { trustStatus: "modified" }), hooks[1]] })).toContain(
    "would skip",
  )
  expect(objection({ hooks: [...hooks, hook("preToolUse", { command: "own" })] })).toContain(
    "out of its sandbox",
  )
  expect(objection({ config: { default_permissions: "own" } })).toContain("files.except")
  expect(objection({ config: { mcp_servers: { my_notes: {} } } })).toContain("Rename it")
})

test.each([
  "--disable hooks",
  "exec --disable=codex_hooks",
  "exec --disable memories",
  "--enable unified_exec_tty",
  "exec -chooks.PreToolUse=[]",
  "-c mcp_servers.own.enabled=true",
  "--search",
  "exec --trust",
  "-C /",
  "--remote unix://",
  "--cloud",
  "exec --ignore-user-config",
  "-p own",
  "app-server",
  "exec review",
])("toolcrib run refuses %s", (args) => {
  expect(refusalOf(args.split(" "))).toBeDefined()
})

test.each([
  "Hello",
  "-- hello",
  "--disable memories exec hello",
  "exec --json -m m -s read-only hello",
  "resume --last -c model_verbosity=low",
])("toolcrib run passes on %s", (args) => expect(refusalOf(args.split(" "))).toBeUndefined())
