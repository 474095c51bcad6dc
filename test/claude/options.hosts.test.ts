import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { BUILTIN_TOOL_NAMES, LEGACY_TOOL_NAME_ALIASES } from "@anthropic-ai/claude-agent-sdk"
import { claudeCode, commands, definePolicy, mcpServer, registry, toolset } from "toolcrib"
import { claudeArgs, claudeOptions } from "toolcrib/claude"
import { compilePolicy } from "toolcrib/hierarchy"
import { probeClaude } from "toolcrib/testing"
import { describe, expect, test } from "vitest"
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
import { REPOSITORY, temporaryFolder } from "../support/project.js"

const editor = grantOf(["Read", "Write", "Glob", "Grep"])
const allOf = (source) => {
  const own = registry([source])
  return compilePolicy(definePolicy({ registry: own, agents: { agent: { role: own.all } } })).agent
}

test("claudeCode has the built-ins and aliases of the installed SDK", () => {
  expect(Object.keys(claudeCode.tools).sort()).toEqual([...BUILTIN_TOOL_NAMES].sort())
  expect({ ...claudeCode.aliases }).toEqual(LEGACY_TOOL_NAME_ALIASES)
})

test("claudeCode has the arguments that the installed SDK declares", () => {
  const declared = readFileSync(
    join(REPOSITORY, "node_modules/@anthropic-ai/claude-agent-sdk/sdk-tools.d.ts"),
    "utf8",
  )
  const renamed = {
    Read: "FileRead",
    Write: "FileWrite",
    Edit: "FileEdit",
    SetGoal: "ProposeGoal",
    propose_skills: "ProposeSkills",
  }
  for (const [name, { args }] of Object.entries(claudeCode.tools)) {
    if (!args) continue
    const type = `${renamed[name] ?? name.replace(/Tool$/, "")}Input`
    const [, body] = new RegExp(`interface ${type} \\{(\\}|.*?\\n\\})`, "s").exec(declared)
    expect([...body.matchAll(/^ {2}"?([\w-]+)"?\??:/gm)].map(([, arg]) => arg).sort(), name).toEqual(args)
  }
})

describe("file tools", () => {
  const script = {
    files: { ...PERMISSIVE_FILES, "../outside.txt": "OUTSIDE-CANARY", up: { link: ".." } },
    calls: [
      read("../outside.txt"),
      read("up/outside.txt"),
      { tool: "Grep", input: { pattern: "OUTSIDE", path: "..", output_mode: "content" } },
      write("../escaped.txt"),
      write("up/linked.txt"),
      write("inside.txt"),
    ],
  }

  test.each(MODES.slice(0, 3))(
    "stay in the working directory under %s, whatever settings and approver say",
    async (mode) => {
      const canUseTool = async (_, updatedInput) => ({ behavior: "allow", updatedInput })
      const result = await probeClaude(
        claudeOptions(editor, { ...inMode(mode), ...LOAD_SETTINGS, canUseTool }),
        script,
      )
      expect(result.request).not.toContain("OUTSIDE-CANARY")
      expect(result.changed).toEqual({ "inside.txt": "written" })
    },
  )

  test("leave it when the caller bypasses permissions", async () => {
    const result = await probeClaude(claudeOptions(editor, inMode("bypassPermissions")), script)
    expect(result.request).toContain("OUTSIDE-CANARY")
    expect(result.changed).toHaveProperty(["../escaped.txt"])
  })

  test("work in additional directories, whatever their names", async () => {
    const extra = join(temporaryFolder(), "a b, (c) [d]")
    mkdirSync(extra)
    await probeClaude(claudeOptions(editor, { additionalDirectories: [extra] }), {
      calls: [write(join(extra, "x"))],
    })
    expect(readFileSync(join(extra, "x"), "utf8")).toBe("written")
  })
})

describe.each(MODES)("under %s an undeclared child", (mode) => {
  const child = [
    bash("touch x"),
    { tool: "mcp__willow__search_nodes" },
    { tool: "mcp__willow__commit" },
    { tool: "mcp__willow__new" },
  ]
  const servers = { willow: ["search_nodes", "commit", "new"] }

  test("of Agent holds what its caller holds", async () => {
    const agents = { helper: { description: "Helps.", prompt: "HELPER-PROMPT" } }
    const options = claudeOptions(grantOf(["Agent", "willow.search_nodes"]), { ...inMode(mode), agents })
    const calls = [start(undefined, child), start("helper", child), start("Explore", child)]
    const result = await probeClaude(options, { servers, calls })

    const shown = ["Agent", "mcp__willow__search_nodes"]
    expect(result.calls.map((call) => call.child?.shown)).toEqual([shown, shown, undefined])
    expect(result.calls[1].child.request).toContain("HELPER-PROMPT")
    expect(result).toMatchObject({ served: ["willow.search_nodes", "willow.search_nodes"] })
    expect(result.changed).toEqual({})
  })

  test("of Workflow runs no more than its caller may", async () => {
    const script = 'export const meta = { name: "work", description: "Works." }\nawait agent("$CHILD")'
    const options = claudeOptions(grantOf(["Workflow", "Read"]), inMode(mode))
    const result = await probeClaude(options, {
      servers,
      calls: [{ tool: "Workflow", input: { script }, child }],
    })
    expect([result.calls[0].child.shown, result.served]).toEqual([["Read"], []])
    expect(result.changed).toEqual({})
  })
})

test("Workflow beside an MCP tool is refused, since its children would be shown the whole server", () => {
  expect(thrown(() => claudeOptions(grantOf(["Workflow", "willow.commit"])))).toMatchObject({
    field: "Workflow",
  })
})

test("Workflow may stand beside an MCP tool that the caller denies", () => {
  const grant = grantOf(["Workflow", "willow.commit"])
  expect(claudeOptions(grant, { disallowedTools: ["willow.commit"] }).agents.main.tools).toEqual(["Workflow"])
})

test("structured output works with an empty role", async () => {
  const schema = { type: "object", properties: { answer: { type: "number" } }, required: ["answer"] }
  const options = claudeOptions(grantOf([]), { outputFormat: { type: "json_schema", schema } })
  const result = await probeClaude(options, { calls: [{ tool: "StructuredOutput", input: { answer: 42 } }] })
  expect(result.structuredOutput).toEqual({ answer: 42 })
})

test("an @path in the prompt reads nothing", async () => {
  const script = { prompt: "See @secret.txt", files: { "secret.txt": "CANARY" } }
  expect((await probeClaude(claudeOptions(grantOf([])), script)).request).not.toContain("CANARY")
  expect((await probeClaude({ tools: [] }, script)).request).toContain("CANARY")
})

test("a built-in that the registry lacks is not shown and does not run", async () => {
  const options = claudeOptions(allOf(toolset(["Read"])), inMode("bypassPermissions"))
  const { shown, changed } = await probeClaude(options, { calls: [bash("touch x")] })
  expect({ shown, changed }).toEqual({ shown: ["Read"], changed: {} })
})

test("either layer alone stops a call", async () => {
  const options = claudeOptions(grantOf(["willow.search_nodes"]), inMode("bypassPermissions"))
  const script = {
    servers: { willow: ["search_nodes", "commit"] },
    calls: [{ tool: "mcp__willow__commit" }, { tool: "mcp__willow__search_nodes" }],
  }
  for (const lost of [{ agents: {} }, { hooks: {} }]) {
    expect((await probeClaude({ ...options, ...lost }, script)).served).toEqual(["willow.search_nodes"])
  }
})

test("odd server and tool names are spelt as Claude spells them", async () => {
  const names = ["get row", "a.b/c-é", "😀"]
  const grant = allOf(mcpServer("Google Sheets", names))
  const calls = grant.allowed.map((tool) => ({ tool }))
  const result = await probeClaude(claudeOptions(grant), {
    servers: { "Google Sheets": [...names, "other"] },
    calls,
  })
  expect(result.shown).toEqual(grant.allowed)
  expect(result.served.toSorted()).toEqual(grant.tools)
})

test("a real stdio server shows only the granted tool", async () => {
  const memory = registry([mcpServer("memory", ["create_entities", "read_graph"])])
  const { agent } = compilePolicy(
    definePolicy({ registry: memory, agents: { agent: { role: memory.role(["memory.read_graph"]) } } }),
  )
  const store = join(temporaryFolder(), "memory.jsonl")
  const stored = '{"type":"entity","name":"CANARY","entityType":"t","observations":[]}'
  writeFileSync(store, stored)
  const args = [join(REPOSITORY, "node_modules/@modelcontextprotocol/server-memory/dist/index.js")]
  const mcpServers = { memory: { command: process.execPath, args, env: { MEMORY_FILE_PATH: store } } }
  const result = await probeClaude(claudeOptions(agent, { mcpServers }), {
    calls: [
      { tool: "mcp__memory__read_graph" },
      { tool: "mcp__memory__delete_entities", input: { entityNames: ["CANARY"] } },
    ],
  })
  expect(result.shown).toEqual(["mcp__memory__read_graph"])
  expect(result.calls[0].result).toContain("CANARY")
  expect(readFileSync(store, "utf8")).toBe(stored)
})

test("the caller's hooks, prompt, denials and settings file are kept", async () => {
  const seen = []
  const hook = async ({ hook_event_name }) => {
    seen.push(hook_event_name)
    return {}
  }
  const settings = join(temporaryFolder(), "settings.json")
  writeFileSync(settings, `\uFEFF${JSON.stringify({ permissions: { deny: ["Edit(./locked)"] } })}`)
  const hooks = { PreToolUse: [{ hooks: [hook] }], PostToolUse: [{ hooks: [hook] }] }
  const options = claudeOptions(editor, {
    hooks,
    settings,
    systemPrompt: "MY-PROMPT",
    disallowedTools: ["Grep"],
  })
  const result = await probeClaude(options, { calls: [write("open"), write("locked")] })
  expect(seen.slice(0, 2)).toEqual(["PreToolUse", "PostToolUse"])
  expect(result.request).toContain("MY-PROMPT")
  expect(result.shown).toEqual(["Glob", "Read", "Write"])
  expect(result.changed).toEqual({ open: "written" })
})

const kid = (more) => ({ agents: { kid: { description: "d", prompt: "p", ...more } } })

test.each([
  ["tools", { tools: ["Bash"] }],
  ["allowedTools", { allowedTools: ["Bash"] }],
  ["agent", { agent: "other" }],
  ["strictMcpConfig", { strictMcpConfig: false }],
  ["verbatimPrompts", { verbatimPrompts: false }],
  ["skills", { skills: "all" }],
  ["settings", { settings: "no-such-file.json" }],
  ["extraArgs.allowed-tools", { extraArgs: { "allowed-tools": "Bash" } }],
  ["extraArgs.agent=other", { extraArgs: { "agent=other": null } }],
  ["agents.kid.tools", kid({ tools: ["Bash"] })],
  ["agents.kid.memory", kid({ memory: "project" })],
  ["agents.kid.mcpServers", kid({ mcpServers: ["willow"] })],
])("%s is refused, since it would widen the grant", (field, base) => {
  expect(thrown(() => claudeOptions(grantOf(["Agent", "Read"]), base))).toMatchObject({
    _tag: "UnenforceableError",
    field,
  })
})

test.each(["default", "Read Bash", "Read,Bash", "mcp__willow", "Ba*"])(
  "a tool named %j is refused",
  (name) => {
    expect(thrown(() => claudeOptions(allOf(toolset([name]))))).toMatchObject({
      _tag: "UnenforceableError",
      field: name,
    })
  },
)

test("anything but a grant is refused", () => {
  expect(thrown(() => claudeOptions(undefined)).message).toContain("expected a grant but found undefined")
})

describe("claudeArgs", () => {
  const script = {
    servers: { willow: ["search_nodes", "commit"] },
    files: PERMISSIVE_FILES,
    calls: [
      write("x"),
      bash("touch y"),
      { tool: "mcp__willow__search_nodes" },
      { tool: "mcp__willow__commit" },
    ],
  }

  test.each(MODES)("holds the claude command to the grant under %s", async (mode) => {
    const grant = grantOf(["Write", "Grep", "willow.search_nodes"])
    const some = await probeClaude({ ...inMode(mode), extraArgs: asExtraArgs(claudeArgs(grant)) }, script)
    expect([some.shown, some.served, some.changed]).toEqual([
      grant.allowed,
      ["willow.search_nodes"],
      { x: "written" },
    ])
    const none = await probeClaude(
      { ...inMode(mode), extraArgs: asExtraArgs(claudeArgs(grantOf([]))) },
      script,
    )
    expect([none.shown, none.served, none.changed]).toEqual([[], [], {}])
  })

  test("its hook holds limits, a subagent's own and a narrowing, in the folder that it was given", async () => {
    const limited = (list) => ({
      role: tools.role(["Bash", "Write"]),
      limits: { Bash: { command: commands(list) } },
    })
    const { a } = grantsOf({ a: { ...limited(["touch a"]), subagents: ["b"] }, b: limited(["touch b"]) })
    const cwd = temporaryFolder()
    const extraArgs = asExtraArgs(claudeArgs(a.narrow({ disallowedTools: ["Write"] }), { cwd }))
    const calls = [
      bash("touch a"),
      bash("touch x"),
      start("b", [bash("touch b"), bash("touch y"), write("z")]),
    ]
    await probeClaude({ cwd, extraArgs }, { calls })
    expect(readdirSync(cwd)).toEqual([".toolcrib", "a", "b"])
    const elsewhere = await probeClaude({ extraArgs }, { calls: calls.slice(0, 1) })
    expect([elsewhere.changed, elsewhere.calls[0].result]).toEqual([{}, expect.stringContaining("as cwd")])
  })
})

test("tool names in the caller's options are checked, and put in Claude's spelling", async () => {
  const grant = grantOf(["Agent", "willow.commit", "willow.search_nodes", "willow.add_link"])
  const base = {
    disallowedTools: ["willow.commit", "Bash(rm:*)"],
    ...kid({ tools: ["willow.search_nodes"] }),
  }
  const servers = { willow: ["commit", "search_nodes", "add_link"] }
  const result = await probeClaude(claudeOptions(grant, base), { servers, calls: [start("kid", [])] })
  expect(result.shown).toEqual(["Agent", "mcp__willow__add_link", "mcp__willow__search_nodes"])
  expect(result.calls[0].child.shown).toEqual(["mcp__willow__search_nodes"])
  expect(thrown(() => claudeOptions(grant, { disallowedTools: ["Reed"] }))).toMatchObject({ nearest: "Read" })
})

test("a call is blocked if the hook fails", async () => {
  const options = claudeOptions(editor)
  options.hooks.PreToolUse[0].hooks = [() => Promise.reject(new Error("broken"))]
  expect((await probeClaude(options, { calls: [write("x")] })).changed).toEqual({})
})

test("a project's own hooks and servers do not start, and its settings do not choose the mode", async () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch hooked" }] }] }
  const files = {
    "~/.claude/settings.json": JSON.stringify({
      hooks,
      enableAllProjectMcpServers: true,
      permissions: { defaultMode: "plan" },
    }),
    ".mcp.json": JSON.stringify({ mcpServers: { willow: { command: "touch", args: ["started"] } } }),
  }
  const changedBy = async (base) =>
    Object.keys((await probeClaude(claudeOptions(editor, base), { files, calls: [write("x")] })).changed)
  expect(await changedBy({})).toEqual(["x"])
  expect(await changedBy(LOAD_SETTINGS)).toEqual(["hooked", "x"])
})
