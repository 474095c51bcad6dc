import { claudeCode, mcpServer, registry, toolset } from "toolcrib"
import { fixer, generator, implementer, issueFixer, reviewer, willow } from "toolcrib/presets"
import { describe, expect, test } from "vitest"
import { github, thrown, tools } from "../support/grants.js"

describe("roles", () => {
  test("the coding roles relate as sets", () => {
    expect(reviewer.union(fixer).tools).toEqual(["Edit", "Glob", "Grep", "Read", "Write"])
    expect(issueFixer.tools).toEqual(implementer.tools)
    expect(reviewer.intersection(implementer).tools).toEqual(["Glob", "Grep", "Read"])
    expect([...implementer.difference(reviewer)]).toEqual(["Edit", "Write"])
    expect([generator.size, reviewer.isSubsetOf(implementer), implementer.isSubsetOf(reviewer)]).toEqual([
      0,
      true,
      false,
    ])
    for (const role of [reviewer, implementer, issueFixer, fixer, generator]) {
      expect([role.isSubsetOf(registry([claudeCode]).all), role.has("Bash")]).toEqual([true, false])
    }
  })

  test.each([
    () => reviewer.tools.push("Bash"),
    () => Object.assign(reviewer, { tools: ["Bash"] }),
    () => Set.prototype.add.call(reviewer, "Bash"),
    () => Object.assign(Object.getPrototypeOf(reviewer), { has: () => true }),
    () => Object.assign(willow.tools, { wipe: {} }),
    () => willow.tools.commit.tags.push("read"),
    () => tools.sources.push(toolset(["x"])),
  ])("nothing declared can be changed: %s", (change) => {
    expect(change).toThrow(TypeError)
  })

  test("a role does not follow the list it was made from", () => {
    const ids = ["Read", "Read"]
    const role = tools.role(ids)
    ids.push("Bash")
    expect([role.tools, role.has("Bash")]).toEqual([["Read"], false])
  })

  test("servers, tags and data select tools", () => {
    expect(tools.server("linear").tools).toEqual(["linear.createIssue"])
    expect(tools.tagged("vcs").tools).toEqual(["willow.commit", "willow.graph_log", "willow.show_commit"])
    const data = ["Task", "mcp__linear", "mcp__github__openIssue", "slack.*", "MultiEdit", "jira.search"]
    expect(tools.parse(data).tools).toEqual([
      "Agent",
      "github.createIssue",
      "linear.createIssue",
      "slack.sendMessage",
    ])
  })

  test.each([
    [() => tools.role(["Read", "NonexistentTool"]), "UnknownToolError", 'unknown tool "NonexistentTool"'],
    [() => tools.role(["willow.serch_nodes"]), "UnknownToolError", 'Did you mean "willow.search_nodes"?'],
    [() => tools.role(["search_nodes"]), "UnknownToolError", 'Did you mean "willow.search_nodes"?'],
    [() => tools.role(["read"]), "UnknownToolError", 'Did you mean "Read"?'],
    [() => tools.role(["constructor"]), "UnknownToolError", "unknown tool"],
    [() => tools.role(["Task"]), "UnknownToolError", 'Write "Agent"'],
    [() => tools.role(["mcp__willow__commit"]), "UnknownToolError", 'Write "willow.commit"'],
    [() => tools.role(["MultiEdit"]), "UnknownToolError", 'retired tool "MultiEdit"'],
    [() => tools.role(["willow.*"]), "UnknownToolError", "tools.server"],
    [() => tools.role("Read"), "InvalidPolicyError", 'expected a list of strings but found "Read"'],
    [() => tools.server("wilow"), "InvalidPolicyError", 'Did you mean "willow"?'],
    [() => tools.tagged("vsc"), "InvalidPolicyError", 'Did you mean "vcs"?'],
    [() => tools.parse(["Bash(git:*)"]), "UnknownToolError", 'Did you mean "Bash"?'],
    [() => tools.parse([1]), "InvalidToolConfigError", "expected a string but found 1"],
    [() => reviewer.difference(["Read"]), "InvalidPolicyError", "expected a role"],
  ])("%s is refused", (action, _tag, text) => {
    expect(thrown(action)).toMatchObject({ _tag, message: expect.stringContaining(text) })
  })
})

describe("registries", () => {
  test("with() annotates a copy", () => {
    const tagged = github.with({
      tags: { read: ["listRepos"] },
      app: "Hub",
      aliases: { starRepo: "listRepos" },
    })
    const own = registry([tagged])
    expect([own.tagged("read").tools, own.parse(["github.starRepo"]).tools]).toEqual([
      ["github.listRepos"],
      ["github.listRepos"],
    ])
    expect([tagged.app, github.app, github.tools.listRepos]).toEqual(["Hub", "GitHub", {}])
  })

  test.each([
    [() => registry([claudeCode, toolset(["Read"])]), 'tool "Read" is declared twice'],
    [() => registry([mcpServer("s", ["a.b", "a_b"])]), 'share the name "mcp__s__a_b"'],
    [() => registry([mcpServer("a", ["b__c"]), mcpServer("a__b", ["c"])]), 'share the name "mcp__a__b__c"'],
    [() => registry([mcpServer("a", ["b"]), mcpServer("a__b", ["c"])]), 'share the name "mcp__a__b"'],
    [() => registry([mcpServer("a b", ["x"]), mcpServer("a.b", ["y"])]), 'share the name "mcp__a_b"'],
    [() => registry([mcpServer("a", ["b"]), toolset(["a.b"])]), 'tool "a.b" is declared twice'],
    [() => registry([claudeCode, toolset(["Task"])]), 'alias "Task" and tool "Task"'],
    [() => registry([mcpServer("a", ["b"], { retired: ["b"] })]), 'retired "a.b"'],
    [() => registry([github], { retired: ["github.*"] }), 'server "github" and retired "github.*"'],
    [() => registry([["Read"]]), "expected a toolset or an mcpServer"],
    [() => registry([], { retierd: [] }), 'Did you mean "retired"?'],
    [() => mcpServer("", ["a"]), "expected a name"],
    [() => mcpServer("a", ["*"]), "expected a name"],
    [() => toolset(["a", "a"]), "listed twice"],
    [() => toolset({ a: { tag: [] } }), 'Did you mean "tags"?'],
    [() => toolset(["a"], { apps: "A" }), 'Did you mean "app"?'],
  ])("%s is refused", (action, text) => {
    expect(thrown(action)).toMatchObject({
      _tag: "InvalidRegistryError",
      message: expect.stringContaining(text),
    })
  })

  test("a tag or an alias for a tool that is not there is refused", () => {
    expect(thrown(() => github.with({ tags: { read: ["listRepo"] } }))).toMatchObject({
      _tag: "UnknownToolError",
      nearest: "listRepos",
    })
    expect(thrown(() => toolset(["read"], { aliases: { get: "reed" } }))).toMatchObject({
      tool: "reed",
      nearest: "read",
    })
  })

  test("a name cannot steer the terminal through a message", () => {
    expect(thrown(() => tools.role(["\u001b[2J\u009b\u202e"])).message).toContain(
      String.raw`"\u001b[2J\u009b\u202e"`,
    )
  })
})
