import * as Schema from "effect/Schema"
import { ToolConfig as EffectToolConfig } from "toolcrib/effect"
import {
  getAvailableTools,
  openSession,
  parseToolConfig,
  resolveToolConfig,
  ToolConfig,
  validateRequiredApps,
} from "toolcrib/hierarchy"
import { describe, expect, test } from "vitest"
import { connections, triageUnder } from "../support/apps.js"
import { grantOf, thrown } from "../support/grants.js"

const agents = triageUnder([])
const resolve = (levels, grant = agents.triage) => resolveToolConfig(levels, connections, grant)

test("organization, repository and issue resolve together", () => {
  const levels = [
    {
      name: "org",
      enabled: ["github.createPullRequest", "github.createIssue", "slack.sendMessage"],
      requiredApps: ["GitHub"],
      includeDefaults: true,
    },
    {
      name: "repo",
      enabled: ["linear.createIssue"],
      disabled: ["slack.sendMessage"],
      requiredApps: ["Linear"],
    },
    { name: "issue", disabled: ["github.createPullRequest"], requiredApps: ["Linear", "Notion"] },
  ]
  const resolved = resolve(levels)
  expect(resolved).toMatchObject({
    enabled: ["github.createIssue", "github.listRepos", "linear.createIssue"],
    required: ["GitHub", "Linear", "Notion"],
    connections: connections.slice(0, 2),
  })
  expect(validateRequiredApps(resolved)).toEqual({ valid: false, missingApps: ["Notion"] })
  expect(thrown(() => openSession(agents.triage, { levels, connections }))).toMatchObject({
    _tag: "MissingAppsError",
    missingApps: ["Notion"],
  })
})

describe.each([
  [[{ disabled: ["github.deleteRepo"] }, { enabled: ["github.deleteRepo"] }], ["github.listRepos"]],
  [[{ includeDefaults: false }, {}], []],
  [[{ includeDefaults: false }, { includeDefaults: true }], ["github.listRepos"]],
  [[{ includeDefaults: true }, { includeDefaults: false }], ["github.listRepos"]],
  [
    [{ enabled: ["github.listRepos", "Read"] }, { includeDefaults: false }],
    ["Read", "github.listRepos"],
  ],
  [[{ includeDefaults: true }, { disabled: ["github.listRepos"] }], []],
  [[{ only: ["github.listRepos"] }, { enabled: ["github.createIssue"] }], ["github.listRepos"]],
  [[{ only: [] }, { includeDefaults: true }], []],
  [[null, { only: null, includeDefaults: null, name: null }], ["github.listRepos"]],
])("levels %j", (levels, enabled) => {
  test.each([0, 1, 2])("give the same tools with %i of them in the policy", (split) => {
    expect(resolve(levels.slice(split), triageUnder(levels.slice(0, split)).triage).enabled).toEqual(enabled)
  })
})

test("a tool whose app is not connected is enabled, but not available", () => {
  const resolved = resolve([{ enabled: ["slack.sendMessage"] }])
  expect([resolved.enabled, getAvailableTools(resolved)]).toEqual([
    ["github.listRepos", "slack.sendMessage"],
    ["github.listRepos"],
  ])
})

test("app names compare without regard to case", () => {
  const resolved = resolve([{ requiredApps: ["github"] }, { requiredApps: ["GITHUB"] }])
  expect([resolved.required, validateRequiredApps(resolved).valid]).toEqual([["github"], true])
})

test("an app that the policy's levels require is required of each session", () => {
  expect(() => openSession(triageUnder([{ requiredApps: ["Slack"] }]).triage, { connections })).toThrow(
    '"Slack"',
  )
})

test("ignored tells which entries had no effect, and why", () => {
  const levels = [
    { name: "org", disabled: ["Read", "jira.search"] },
    { enabled: ["Read", "Grep", "Bash", "MultiEdit", "github.*"] },
  ]
  expect(resolve(levels, grantOf(["Read", "Grep"])).ignored).toEqual([
    { level: "org", field: "disabled", tool: "jira.search", reason: "retired" },
    { level: "level 2", field: "enabled", tool: "Read", reason: "denied elsewhere" },
    { level: "level 2", field: "enabled", tool: "Bash", reason: "outside the ceiling" },
    { level: "level 2", field: "enabled", tool: "MultiEdit", reason: "retired" },
    { level: "level 2", field: "enabled", tool: "github.*", reason: "outside the ceiling" },
  ])
})

describe("a wrong level", () => {
  test.each([
    [
      { name: "org", disable: [] },
      "InvalidToolConfigError",
      'unknown key "disable" in level "org"\n  Did you mean "disabled"?',
    ],
    [
      { name: "org", disabled: ["github.deleteRep"] },
      "UnknownToolError",
      'unknown tool "github.deleteRep" in "disabled" of level "org"\n  Did you mean "github.deleteRepo"?',
    ],
    [
      { disabled: "Bash" },
      "InvalidToolConfigError",
      'expected a list of strings but found "Bash" in "disabled" of level 1',
    ],
    [{ includeDefaults: "false" }, "InvalidToolConfigError", 'expected true or false but found "false"'],
    [JSON.parse('{ "__proto__": {} }'), "InvalidToolConfigError", 'unknown key "__proto__"'],
    [[], "InvalidToolConfigError", "expected an object but found a list"],
    [Promise.resolve({ disabled: ["Bash"] }), "InvalidToolConfigError", "found a Promise"],
    [new Map(), "InvalidToolConfigError", "found a Map"],
    [{ only: Array(50_001).fill("Read") }, "InvalidToolConfigError", "at most 50000"],
    ...[
      "*",
      "mcp__*",
      "github.create*",
      "mcp__github__create*",
      "Bash(git:*)",
      "jira.get*",
      "read",
      " Read",
      "",
    ].map((name) => [{ disabled: [name] }, "UnknownToolError", "unknown tool"]),
  ])("is refused wherever it comes in: %#", (level, _tag, text) => {
    const expected = { _tag, message: expect.stringContaining(text) }
    expect(thrown(() => parseToolConfig(level, agents))).toMatchObject(expected)
    expect(thrown(() => resolve([level]))).toMatchObject(expected)
    expect(thrown(() => openSession(agents.triage, { levels: [level] }))).toMatchObject(expected)
  })

  test("has all its problems told at once, as fields too", () => {
    const error = thrown(() =>
      resolve([
        { name: "org", enabled: ["Raed"], only: 3 },
        { name: "repo", requiredApp: [], disabled: ["Bsh"] },
      ]),
    )
    expect(error.problems).toMatchObject([
      { level: "org", field: "only", value: 3 },
      { level: "repo", value: "requiredApp", nearest: "requiredApps" },
      { level: "org", field: "enabled", value: "Raed", nearest: "Read" },
      { level: "repo", field: "disabled", value: "Bsh", nearest: "Bash" },
    ])
  })

  test("does not pass as no levels", () => {
    expect(thrown(() => parseToolConfig(undefined, agents))._tag).toBe("InvalidToolConfigError")
    expect(thrown(() => resolve(undefined))._tag).toBe("InvalidToolConfigError")
    expect(thrown(() => resolve(Array(1001).fill({}))).message).toContain("at most 1000")
  })
})

test("parseToolConfig gives a tidy level, from a value or from text as editors save it", () => {
  const level = { name: "org", disabled: ["Task", "Bash", "Bash"], only: null }
  for (const json of [
    level,
    JSON.stringify(level),
    `\uFEFF${JSON.stringify(level, null, 2).replaceAll("\n", "\r\n")}\r\n`,
  ]) {
    expect(parseToolConfig(json, agents)).toEqual({ name: "org", disabled: ["Bash", "Task"] })
  }
  expect(thrown(() => parseToolConfig(`{}${" ".repeat(2 ** 24)}`, agents)).message).toContain(
    "is longer than",
  )
  expect(parseToolConfig(null, agents)).toEqual({})
  expect(thrown(() => parseToolConfig("{ disabled: [] }", agents)).message).toContain("the level is not JSON")
})

test("ToolConfig refuses an unknown key as an Effect Schema, a Standard Schema and a JSON Schema", async () => {
  expect(Schema.decodeUnknownSync(EffectToolConfig)({ only: [], name: null })).toEqual({
    only: [],
    name: null,
  })
  expect(() => Schema.decodeUnknownSync(EffectToolConfig)({ disable: [] })).toThrow("disable")
  expect(await ToolConfig["~standard"].validate({ disable: [] })).toMatchObject({
    issues: [{ path: ["disable"] }],
  })

  const { AjvJsonSchemaValidator } = await import("@modelcontextprotocol/sdk/validation/ajv")
  const schema = ToolConfig["~standard"].jsonSchema.input({ target: "draft-07" })
  const validate = new AjvJsonSchemaValidator().getValidator(schema)
  expect(
    [{ disabled: ["Bash"], only: null }, { disable: [] }, { only: "Read" }].map(
      (level) => validate(level).valid,
    ),
  ).toEqual([true, false, false])
  expect(
    parseToolConfig(Object.fromEntries(Object.keys(schema.properties).map((key) => [key, null])), agents),
  ).toEqual({})
  expect(schema.additionalProperties).toBe(false)
  expect(JSON.stringify(schema.properties.only)).toContain("An empty list denies all")
})
