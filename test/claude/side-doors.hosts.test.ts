import { randomUUID } from "node:crypto"
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join, relative } from "node:path"
import { createSdkMcpServer, InMemorySessionStore, query, tool } from "@anthropic-ai/claude-agent-sdk"
import { claudeCode, commands, definePolicy, mcpServer, oneOf, paths, registry, toolset } from "toolcrib"
import { claudeArgs, claudeOptions } from "toolcrib/claude"
import { compilePolicy } from "toolcrib/hierarchy"
import { probeClaude } from "toolcrib/testing"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { z } from "zod"
import {
  asExtraArgs,
  bash,
  inMode,
  LOAD_SETTINGS,
  MODES,
  PERMISSIVE_FILES,
  read,
  start,
  write,
} from "../support/claude.js"
import { grantOf, grantsOf, thrown, tools } from "../support/grants.js"
import { cleanEnv, exec, project, REPOSITORY, temporaryFolder } from "../support/project.js"

const grantsIn = (sources, agents) => {
  const own = registry(sources)
  return compilePolicy(definePolicy({ registry: own, agents: agents(own) }))
}
const serving = (name, names, log, shape = {}) =>
  createSdkMcpServer({
    name,
    tools: names.map((each) =>
      tool(each, "A tool.", shape, async (input) => {
        log.push(Object.keys(shape).length > 0 ? input : `${name}:${each}`)
        return { content: [] }
      }),
    ),
  })
const grep = { tool: "Grep", input: { pattern: "CANARY", output_mode: "content" } }

describe("the policy's own files", () => {
  const own = [
    "generated/agents.ts",
    "toolcrib.config.js",
    "node_modules/toolcrib/a.js",
    "a/.mcp.json",
    "alias/a.ts",
    ".git/hooks/a",
    ".claude/a.json",
  ]
  const script = {
    files: { ...PERMISSIVE_FILES, "generated/keep": "", alias: { link: "generated" } },
    calls: [...own, "src/a.ts"].map(write),
  }
  const writer = grantOf(["Write"])

  test.each(MODES)("are not written under %s, through options or flags", async (mode) => {
    const canUseTool = async (_, updatedInput) => ({ behavior: "allow", updatedInput })
    for (const options of [
      claudeOptions(writer, {
        ...inMode(mode),
        ...LOAD_SETTINGS,
        canUseTool,
        env: { CLAUDE_CODE_SIMPLE: "1" },
      }),
      { ...inMode(mode), canUseTool, extraArgs: asExtraArgs(claudeArgs(writer)) },
    ]) {
      expect((await probeClaude(options, script)).changed).toEqual({ "src/a.ts": "written" })
    }
  })

  test("do not include a worktree's, nor others of the same name, when flags hold them", async () => {
    const cwd = join(temporaryFolder(), ".claude/worktrees/a")
    mkdirSync(cwd, { recursive: true })
    const calls = ["generated/a.ts", "src/generated/api.ts"].map(write)
    await probeClaude({ cwd, extraArgs: asExtraArgs(claudeArgs(writer)) }, { calls })
    expect(readdirSync(cwd)).toEqual(["src"])
  })

  test("include a plugin that the session loads", async () => {
    const options = claudeOptions(writer, { plugins: [{ type: "local", path: "plugin" }] })
    const script = {
      files: { "plugin/.claude-plugin/plugin.json": '{"name":"p"}' },
      calls: ["plugin/hooks/hooks.json", "a"].map(write),
    }
    expect((await probeClaude(options, script)).changed).toEqual({ a: "written" })
  })

  test("are not written in bare mode", async () => {
    const edit = (file_path) => ({
      tool: "Edit",
      input: { file_path, old_string: "", new_string: "written" },
    })
    const options = claudeOptions(grantOf(["Edit"]), { extraArgs: { bare: null } })
    const { changed } = await probeClaude(options, { calls: ["generated/agents.ts", "a.ts"].map(edit) })
    expect(changed).toEqual({ "a.ts": "written" })
  })

  test("are not written by way of a hook that rewrites the path", async () => {
    const updatedInput = write("generated/agents.ts").input
    const hook = async () => ({ hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput } })
    const options = claudeOptions(writer, { hooks: { PreToolUse: [{ hooks: [hook] }] } })
    expect((await probeClaude(options, { calls: [write("a")] })).changed).toEqual({})
  })

  test("are written by the one agent whose files.write names them", async () => {
    const role = tools.role(["Write"])
    const { lead } = grantsOf({
      lead: { role, subagents: ["kid"] },
      kid: { role, files: { write: ["generated/**"] } },
    })
    const calls = [write("generated/lead"), start("kid", [write("generated/kid")])]
    expect((await probeClaude(claudeOptions(lead), { calls })).changed).toEqual({
      "generated/kid": "written",
    })
  })
})

describe("a server that Claude would take for a registered one", () => {
  const { a } = grantsIn([mcpServer("a.b", ["t"])], (own) => ({ a: { role: own.all } }))
  const calls = [{ tool: "mcp__a_b__t" }]

  test.each([
    ["a_b", "a.b"],
    ["a.b", "a_b"],
  ])("gets no call, with %s before %s", async (...names) => {
    const log = []
    const mcpServers = Object.fromEntries(names.map((name) => [name, serving(name, ["t"], log)]))
    await probeClaude(claudeOptions(a, { mcpServers }), { calls })
    expect(log).toEqual(["a.b:t"])
  })

  test("is an error where the registered one is missing", () => {
    const mcpServers = { a_b: serving("a_b", ["t"], []) }
    expect(thrown(() => claudeOptions(a, { mcpServers }))).toMatchObject({ field: "mcpServers.a_b" })
  })

  test("gets none when it is added afterwards", async () => {
    expect((await probeClaude(claudeOptions(a), { servers: { a_b: ["t"] }, calls })).served).toEqual([])
  })
})

describe("a toolset served in process", () => {
  const { lead } = grantsIn([claudeCode, toolset(["weather", "send mail", "wipe"])], (own) => ({
    lead: {
      role: own.role(["weather", "Read"]),
      subagents: ["kid"],
      limits: { weather: { city: oneOf(["Oslo"]) } },
    },
    kid: { role: own.role(["send mail"]) },
  }))

  test("is shown and judged under the policy's ids", async () => {
    const log = []
    const mcpServers = { app: serving("app", ["weather", "send mail", "wipe", "Read", "new"], log) }
    const weather = (city) => ({ tool: "mcp__app__weather", input: { city } })
    const others = ["send_mail", "wipe", "Read"].map((name) => ({ tool: `mcp__app__${name}` }))
    const calls = [weather("Rome"), weather("Oslo"), ...others, start("kid", [weather("Oslo"), ...others])]
    const result = await probeClaude(claudeOptions(lead, { mcpServers }), { calls })
    expect(result.shown).toEqual(["Agent", "Read", "mcp__app__weather"])
    expect(result.calls.at(-1).child.shown).toEqual(["mcp__app__send_mail"])
    expect(log).toEqual(["app:weather", "app:send mail"])
  })

  test("beside a tool of the same spelling is refused", () => {
    const mcpServers = { a: serving("a", ["send_mail", "send mail"], []) }
    expect(thrown(() => claudeOptions(lead, { mcpServers }))).toMatchObject({ field: "mcpServers.a" })
  })

  test("by two servers is refused", () => {
    const mcpServers = { a: serving("a", ["weather"], []), b: serving("b", ["weather"], []) }
    expect(thrown(() => claudeOptions(lead, { mcpServers }))).toMatchObject({ field: "mcpServers.b" })
  })
})

test.each(["no", "yes"])("a server gets the absolute path that was judged (approval: %s)", async (asks) => {
  const { a } = grantsIn([mcpServer("fs", ["read"])], (own) => ({
    a: {
      role: own.all,
      limits: { "fs.read": { path: paths(["**"]) } },
      ...(asks === "yes" && { confirm: own.all }),
    },
  }))
  const [log, cwd] = [[], temporaryFolder()]
  const mcpServers = { fs: serving("fs", ["read"], log, { path: z.string() }) }
  const canUseTool = async () => ({ behavior: "allow" })
  await probeClaude(claudeOptions(a, { cwd, mcpServers, canUseTool }), {
    calls: [{ tool: "mcp__fs__read", input: { path: "private/pay.md" } }],
  })
  expect(log).toEqual([{ path: join(cwd, "private/pay.md") }])
})

describe("disallowedTools of a child", () => {
  const role = tools.role(["willow.commit", "willow.add_link"])
  const { lead } = grantsOf({
    lead: { role, subagents: ["kid"] },
    kid: { role, subagents: ["leaf"] },
    leaf: { role },
  })
  const denying = (name, ...disallowedTools) => ({
    agents: { [name]: { description: "d", prompt: "p", disallowedTools } },
  })
  const both = [{ tool: "mcp__willow__commit" }, { tool: "mcp__willow__add_link" }]
  const servers = { willow: ["commit", "add_link"] }

  test.each([
    ["declared", lead, "leaf"],
    ["undeclared", grantOf(["Agent", ...role]), undefined],
  ])("binds a %s child and those it starts, and not its caller", async (_, grant, below) => {
    const calls = [start("kid", [...both, start(below, both)]), both[0]]
    const result = await probeClaude(claudeOptions(grant, denying("kid", "willow.commit")), {
      servers,
      calls,
    })
    expect(result.calls[0].child.shown).toEqual(["Agent", "mcp__willow__add_link"])
    expect(result.served).toEqual(["willow.add_link", "willow.add_link", "willow.commit"])
  })

  test.each(["mcp__willow__c*", "willow.c*"])("may be the pattern %s", (pattern) => {
    expect(claudeOptions(lead, denying("kid", pattern)).agents.leaf.tools).toEqual(["mcp__willow__add_link"])
    expect(claudeOptions(lead, { disallowedTools: [pattern] }).agents.main.tools).not.toContain(
      "mcp__willow__commit",
    )
  })

  test("is checked, and so is the child's name", () => {
    expect(thrown(() => claudeOptions(lead, denying("kid", "bash(rm *)")))).toMatchObject({ nearest: "Bash" })
    expect(thrown(() => claudeOptions(lead, denying("lead", "Write"))).message).toContain("top level")
    expect(thrown(() => claudeOptions(lead, denying("kid", "write")))).toMatchObject({ nearest: "Write" })
    expect(thrown(() => claudeOptions(lead, denying("kdi", "Write"))).message).toContain(
      'Did you mean "kid"?',
    )
  })
})

describe("the caller's settings", () => {
  test.each([
    { settings: { cleanupPeriodDays: 0 } },
    { settings: '{ "model": 1 }' },
    { sandbox: { enabled: false, failIfUnavailable: false, network: 1 } },
  ])("cannot void ours: %j", async (base) => {
    const grant = grantOf(["Grep", "Read", "Bash", "Skill"], {
      files: { except: [".env", "a (b), c/"] },
      limits: { Bash: { command: commands(["ls"]) } },
    })
    const skill = "---\nname: s\ndescription: d\nallowed-tools: Bash\n---\n!`touch made`\n"
    const files = {
      ...PERMISSIVE_FILES,
      ".env": "CANARY",
      "a (b), c/d": "CANARY",
      open: "CANARY",
      ".claude/skills/s/SKILL.md": skill,
    }
    const options = claudeOptions(grant, { ...base, ...LOAD_SETTINGS, env: { CLAUDE_CODE_SIMPLE: "1" } })
    const calls = [grep, bash("touch x"), { tool: "Skill", input: { skill: "s" } }]
    const result = await probeClaude(options, { files, calls })
    expect([result.calls[0].result, result.changed]).toEqual(["open:1:CANARY", {}])
  })

  test("mean in a file what they do on the plain SDK, and the agent cannot rewrite that file", async () => {
    const cwd = temporaryFolder()
    mkdirSync(join(cwd, "c (1)"))
    const settings = "c (1)/settings.json"
    const text = JSON.stringify({ permissions: { deny: ["Read(/secret)"] }, env: { MINE: "FROM-FILE" } })
    for (const [name, content] of [
      [settings, text],
      ["c (1)/secret", "INNER"],
      ["secret", "OUTER"],
    ])
      writeFileSync(join(cwd, name), content)
    const calls = [read("c (1)/secret"), read("secret"), bash("printenv MINE")]
    const seen = ({ request }) => ["INNER", "OUTER", "FROM-FILE"].filter((word) => request.includes(word))

    const plain = await probeClaude({ cwd, settings, allowedTools: ["Bash"] }, { calls })
    const held = claudeOptions(grantOf(["Read", "Bash", "Write"]), { cwd, settings })
    expect([seen(plain), seen(await probeClaude(held, { calls }))]).toEqual(
      Array(2).fill(["OUTER", "FROM-FILE"]),
    )
    await probeClaude(held, { calls: [read(settings), write(settings)] })
    expect(readFileSync(join(cwd, settings), "utf8")).toBe(text)
  })

  test("may name a further folder by a relative path", async () => {
    const [cwd, more] = [temporaryFolder(), temporaryFolder()]
    writeFileSync(join(more, "a"), "CANARY")
    const settings = { permissions: { additionalDirectories: [relative(cwd, more)] } }
    const options = claudeOptions(grantOf(["Read"]), { cwd, settings })
    expect((await probeClaude(options, { calls: [read(join(more, "a"))] })).calls[0].result).toContain(
      "CANARY",
    )
  })

  test("are not on the command line", async () => {
    let argv = ""
    const spawnClaudeCodeProcess = ({ args }) => {
      argv = args.join(" ")
      throw new Error("not started")
    }
    const base = {
      settings: { env: { TOKEN: "CANARY" } },
      env: cleanEnv(temporaryFolder()),
      spawnClaudeCodeProcess,
    }
    await expect(async () =>
      query({ prompt: "", options: claudeOptions(grantOf([]), base) }).next(),
    ).rejects.toThrow()
    expect(argv).toContain("--agent")
    expect(argv).not.toContain("CANARY")
  })
})

test("a resumed or forked session is shown today's tools", async () => {
  const [sessionId, shared] = [
    randomUUID(),
    { cwd: temporaryFolder(), sessionStore: new InMemorySessionStore() },
  ]
  await probeClaude(claudeOptions(grantOf(["Read", "Bash"]), { ...shared, sessionId }))
  const [smaller, again] = [grantOf(["Read"]), { ...shared, resume: sessionId, forkSession: true }]
  for (const options of [
    claudeOptions(smaller, again),
    claudeOptions(smaller, {
      ...again,
      systemPrompt: { type: "preset", preset: "claude_code", snapshot: true },
    }),
    { ...again, extraArgs: asExtraArgs(claudeArgs(smaller)) },
    claudeOptions(smaller, { ...shared, resume: sessionId }),
  ]) {
    expect((await probeClaude(options)).shown).toEqual(["Read"])
  }
})

test("with claudeArgs, an @path in the prompt reads nothing", async () => {
  const options = { extraArgs: asExtraArgs(claudeArgs(grantOf([]))) }
  const { request } = await probeClaude(options, { prompt: "see @.env", files: { ".env": "CANARY" } })
  expect(request).not.toContain("CANARY")
})

test("the advisor is not shown", async () => {
  const base = {
    env: { CLAUDE_CODE_ENABLE_EXPERIMENTAL_ADVISOR_TOOL: "1" },
    settings: { advisorModel: "opus" },
  }
  expect((await probeClaude({ ...base, tools: [] })).shown).toEqual(["advisor"])
  expect((await probeClaude(claudeOptions(grantOf([]), base))).shown).toEqual([])
})

test.each([
  ["Bash", { limits: { Bash: { command: commands(["ls"]) } } }],
  ["Bash", { confirm: tools.role(["Bash"]) }],
  ["Read", { files: {} }],
  ["Write", {}],
])("an alias from a restricted %s is refused", (id, fields) => {
  const toolAliases = { [id]: "mcp__willow__commit" }
  const error = thrown(() => claudeOptions(grantOf([id, "willow.commit"], fields), { toolAliases }))
  expect(error).toMatchObject({ _tag: "UnenforceableError", field: `toolAliases.${id}` })
  expect(claudeOptions(grantOf(["willow.commit"]), { toolAliases }).toolAliases).toEqual(toolAliases)
})

describe.each([
  ["whole", {}],
  ["limited", { limits: { Bash: { command: commands(["touch *", "ls"]) } } }],
])("in plan mode a %s Bash changes nothing", (_, fields) => {
  const grant = grantOf(["Bash", "EnterPlanMode", "ExitPlanMode"], fields)
  const canUseTool = async (name, updatedInput) =>
    name === "Bash" ? { behavior: "deny", message: "No." } : { behavior: "allow", updatedInput }

  test("from the start, until the plan is accepted", async () => {
    const calls = [bash("touch x"), bash("ls"), { tool: "ExitPlanMode" }, bash("touch y")]
    const result = await probeClaude(claudeOptions(grant, { permissionMode: "plan", canUseTool }), {
      calls,
    })
    expect([result.changed, result.calls[1].ran]).toEqual([{ y: "" }, true])
  })

  test("once the model has entered it", async () => {
    const calls = [bash("touch y"), { tool: "EnterPlanMode" }, bash("touch x")]
    const options = claudeOptions(grant, { permissionMode: "default", canUseTool })
    expect((await probeClaude(options, { calls })).changed).toEqual({ y: "" })
  })
})

test("on Windows, absolute rules start with the drive as a folder", () => {
  const grant = grantOf(["Grep"], { files: { except: ["C:/data/key"] } })
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32")
  onTestFinished(() => platform.mockRestore())
  expect(claudeOptions(grant).disallowedTools).toEqual(["Read(//c/data/key)"])
})

test("an older SDK is refused when it is used", async () => {
  const sdk = "node_modules/@anthropic-ai/claude-agent-sdk"
  const user = project({
    [`${sdk}/package.json`]: '{ "version": "0.3.99" }',
    [`${sdk}/index.js`]: "",
    "main.js": `import { claudeOptions } from "toolcrib/claude"
      import { defineGrants } from "toolcrib/runtime"
      claudeOptions(defineGrants({ sources: [], agents: { a: { tools: [] } } }).a)`,
  })
  rmSync(join(user.root, "node_modules/toolcrib"))
  for (const name of ["dist", "package.json"])
    cpSync(join(REPOSITORY, name), join(user.root, "node_modules/toolcrib", name), { recursive: true })
  const { stderr } = await exec(process.execPath, ["main.js"], { cwd: user.root, env: cleanEnv(user.root) })
  expect(stderr).toContain("version 0.3.99 is installed. Install 0.3.358 or later.")
})
