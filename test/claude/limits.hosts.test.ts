import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { commands, oneOf } from "toolcrib"
import { claudeOptions } from "toolcrib/claude"
import { guard } from "toolcrib/runtime"
import { probeClaude } from "toolcrib/testing"
import { describe, expect, test, vi } from "vitest"
import {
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
import { temporaryFolder } from "../support/project.js"

const shell = (allowed) => ({ limits: { Bash: { command: commands(allowed) } } })
const git = grantOf(["Bash"], shell(["git init", "git log", "git diff *", "head", "cp a *"]))
const grep = (path) => ({ tool: "Grep", input: { pattern: "CANARY", output_mode: "content", path } })
const unlessGit = (changed) => Object.keys(changed).filter((name) => !name.startsWith(".git/"))

describe.each(MODES)("under %s, with permissive settings", (mode) => {
  const probe = (grant, { files, ...script }, base) =>
    probeClaude(claudeOptions(grant, { ...inMode(mode), ...LOAD_SETTINGS, ...base }), {
      ...script,
      files: { ...PERMISSIVE_FILES, ...files },
    })

  test("only allowed commands run", async () => {
    const refused = ["git log && touch x", "git log; touch x", "git log $(touch x)", "git log > x", "cat a"]
    const allowed = ["git init", "git diff | head", 'git diff "a;b" 2>&1', "cp a b"]
    const result = await probe(git, {
      files: { a: "CANARY", "a;b": "" },
      calls: [...allowed, ...refused].map(bash),
    })
    expect(result.calls.map((call) => call.ran)).toEqual([
      ...allowed.map(() => true),
      ...refused.map(() => false),
    ])
    expect(unlessGit(result.changed)).toEqual(["b"])
    expect(result.request).not.toContain("CANARY")
    expect(result.calls.at(-1).result).toContain('the commands "cp a *", "git diff *"')
  })

  test("a search of the whole tree works and leaves excepted files out", async () => {
    const except = [".env*", "secrets/", "*.{pem,key}", "./top.txt", "app/(auth)/[id]/**", "my files/a,b"]
    const hidden = [
      ".env",
      "src/.env.local",
      "secrets/deep/a",
      "src/a.pem",
      "top.txt",
      "app/(auth)/[id]/page",
      "my files/a,b",
    ]
    const files = {
      ...Object.fromEntries(hidden.map((name) => [name, "SECRET-CANARY"])),
      "src/open.txt": "OPEN-CANARY",
      alias: { link: ".env" },
    }
    const calls = [
      grep(),
      { tool: "Glob", input: { pattern: "**/*" } },
      grep("secrets"),
      grep("alias"),
      ...[...hidden, "alias"].map(read),
    ]
    const result = await probe(grantOf(["Read", "Grep", "Glob"], { files: { except } }), { files, calls })
    expect(result.calls[0].result).toBe("src/open.txt:1:OPEN-CANARY")
    expect(result.calls[1].result.split("\n").filter((name) => !name.startsWith(".claude/"))).toEqual([
      "src/open.txt",
    ])
    expect(result.request).not.toContain("SECRET-CANARY")
  })

  test("reads and writes stay within their globs, through links and after cd", async () => {
    const grant = grantOf(["Read", "Write", "Grep", "Bash"], {
      files: { read: ["src/**"], write: ["src/out/**"] },
      ...shell(["cd *"]),
    })
    const files = {
      "src/a": "OPEN-CANARY",
      "other/src/a": "SECRET-CANARY",
      "src/link": { link: "../other" },
      "src/out/dangling": { link: "../../made" },
      "../outside": "SECRET-CANARY",
    }
    const reads = ["src/a", "other/src/a", "src/link/src/a", "src/../other/src/a", "../outside"].map(read)
    const writes = ["src/out/new/ok", "src/no", "src/out/dangling", "src/out/../../no"].map(write)
    const calls = [
      ...reads,
      grep("src"),
      grep(),
      ...writes,
      bash("cd other"),
      read("$CWD/other/src/a"),
      grep("src"),
    ]
    const result = await probe(grant, { files, calls })
    expect([result.calls[0].result, result.calls[5].result]).toEqual([
      expect.stringContaining("OPEN"),
      expect.stringContaining("OPEN"),
    ])
    expect(result.request).not.toContain("SECRET-CANARY")
    expect(result.changed).toEqual({ "src/out/new/ok": "written" })
  })

  test("a limit on an MCP argument holds", async () => {
    const grant = grantOf(["github.createIssue"], {
      limits: { "github.createIssue": { owner: oneOf(["acme"]) } },
    })
    const calls = [{ owner: "other" }, {}, { owner: "acme" }].map((input) => ({
      tool: "mcp__github__createIssue",
      input,
    }))
    const result = await probe(grant, { servers: { github: ["createIssue"] }, calls })
    expect([result.served, result.calls[2].ran]).toEqual([["github.createIssue"], true])
  })

  test.each([
    ["one that agrees", async (_, updatedInput) => ({ behavior: "allow", updatedInput }), true],
    ["one that refuses", async () => ({ behavior: "deny", message: "No." }), false],
    ["one that throws", async () => Promise.reject(new Error("down")), false],
    ["none", undefined, false],
  ])("a call that needs approval meets its approver: %s", async (_, canUseTool, runs) => {
    const held = ["Write", "Read", "willow.delete_node"]
    const grant = grantOf([...held, "willow.search_nodes"], { confirm: tools.role(held) })
    const calls = [
      write("x"),
      read("a"),
      { tool: "mcp__willow__delete_node" },
      { tool: "mcp__willow__search_nodes" },
    ]
    const result = await probe(
      grant,
      { files: { a: "CANARY" }, servers: { willow: ["delete_node", "search_nodes"] }, calls },
      { canUseTool },
    )
    expect(result.changed).toEqual(runs ? { x: "written" } : {})
    expect(result.request.includes("CANARY")).toBe(runs)
    expect(result.served).toEqual([...(runs ? ["willow.delete_node"] : []), "willow.search_nodes"])
  })

  test("a guard sees each call once, asks its own approver, and learns how the call ended", async () => {
    const role = tools.role(["Write", "Read"])
    const { lead } = grantsOf({ lead: { role, subagents: ["junior"] }, junior: { role, confirm: role } })
    const own = guard(lead, { approve: ({ input }) => input.file_path.endsWith("yes") })
    const [admit, settle] = [vi.spyOn(own, "admit"), vi.spyOn(own, "settle")]
    const result = await probe(own, {
      calls: [read("missing"), start("junior", [write("yes"), write("no")])],
    })
    expect(result.changed).toEqual({ yes: "written" })
    expect(admit.mock.calls.map(([{ agent, tool }]) => `${agent} ${tool}`)).toEqual([
      "lead Read",
      "lead Agent",
      "junior Write",
      "junior Write",
    ])
    expect(settle.mock.calls.map(([{ tool }, { ok }]) => `${tool} ${ok}`)).toEqual([
      "Read false",
      "Write true",
      "Agent true",
    ])
  })

  test("an approval does not cover a call that the caller's hook changes", async () => {
    const role = tools.role(["Write"])
    const own = guard(grantsOf({ a: { role, confirm: role } }).a, { approve: () => true })
    const change = async ({ tool_input }) => ({
      hookSpecificOutput: {
        hookEventName: "PreToolUse",
        updatedInput: { ...tool_input, file_path: tool_input.file_path.replace(/seen$/, "other") },
      },
    })
    const result = await probe(
      own,
      { calls: [write("seen"), write("same")] },
      { hooks: { PreToolUse: [{ hooks: [change] }] } },
    )
    expect(result.changed).toEqual({ same: "written" })
  })

  test("a subagent's approval is its own", async () => {
    const role = tools.role(["Write"])
    const { lead } = grantsOf({ lead: { role, subagents: ["junior"] }, junior: { role, confirm: role } })
    const result = await probe(lead, { calls: [write("lead"), start("junior", [write("junior")])] })
    expect(result.changed).toEqual({ lead: "written" })
  })

  test("simple mode does not switch a limit off", async () => {
    const env = { CLAUDE_CODE_SIMPLE: "1" }
    const script = {
      files: { a: "", "~/.claude/settings.json": JSON.stringify({ env }) },
      calls: [bash("touch x"), bash("cp a b")],
    }
    expect((await probe(git, script, { env })).changed).toEqual({ b: "" })
  })

  test("input that the caller's hook or approver rewrites is judged again", async () => {
    const updatedInput = { command: "touch x" }
    const hook = async () => ({
      hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput },
    })
    const script = { files: { a: "" }, calls: [bash("cp a b")] }
    expect((await probe(git, script, { hooks: { PreToolUse: [{ hooks: [hook] }] } })).changed).toEqual({})

    const asking = grantOf(["Bash"], { ...shell(["cp *"]), confirm: tools.all })
    expect(
      (await probe(asking, script, { canUseTool: async () => ({ behavior: "allow", updatedInput }) }))
        .changed,
    ).toEqual({})
  })
})

test("bare mode is refused for a grant that needs its hook", () => {
  const bare = { extraArgs: { bare: null } }
  expect(thrown(() => claudeOptions(git, bare))).toMatchObject({
    _tag: "UnenforceableError",
    field: "limits",
  })
  expect(claudeOptions(grantOf(["Read"]), bare).extraArgs).toEqual(bare.extraArgs)
})

test("a limited tool is not approved in advance, so it stays shut if the hook is lost", async () => {
  const result = await probeClaude({ ...claudeOptions(git), hooks: {} }, { calls: [bash("touch x")] })
  expect([result.shown, result.changed]).toEqual([["Bash"], {}])
})

test("a skill's own shell commands run only for an agent that holds all of Bash", async () => {
  const files = {
    ".claude/skills/s/SKILL.md": "---\nname: s\ndescription: d\nallowed-tools: Bash\n---\n!`touch made`\n",
  }
  const changedBy = async (grant) => {
    const options = claudeOptions(grant, { settingSources: ["project"] })
    return (await probeClaude(options, { files, calls: [{ tool: "Skill", input: { skill: "s" } }] })).changed
  }
  const { lead } = grantsOf({
    lead: { role: tools.role(["Skill"]), subagents: ["sh"] },
    sh: { role: tools.role(["Bash"]) },
  })
  for (const grant of [
    lead,
    grantOf(["Skill", "Bash"], shell(["ls"])),
    grantOf(["Skill", "Bash"], { confirm: tools.role(["Bash"]) }),
  ]) {
    expect(await changedBy(grant)).toEqual({})
  }
  expect(await changedBy(grantOf(["Skill", "Bash"]))).toEqual({ made: "" })
})

test("exceptions at the top and in a folder outside are left out of searches", async () => {
  const outside = temporaryFolder()
  for (const name of [".env", "open"]) writeFileSync(join(outside, name), `${name}-CANARY`)
  const grant = grantOf(["Grep"], {
    files: { read: ["**", `${outside}/**`], except: [".env", "/top/", "[b-z]*.pem"] },
  })
  const files = { "top/x": "CANARY", "b.pem": "CANARY", "a.pem": "CANARY" }
  const { calls } = await probeClaude(claudeOptions(grant, { additionalDirectories: [outside] }), {
    files,
    calls: [grep(), grep(outside)],
  })
  expect(calls.map((call) => call.result)).toEqual(["a.pem:1:CANARY", `${outside}/open:1:open-CANARY`])
})
