import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { commands } from "toolcrib"
import * as programs from "toolcrib/effect"
import { openSession, resolveToolConfig, restoreSession } from "toolcrib/hierarchy"
import { describe, expect, test } from "vitest"
import row from "../fixtures/session-v1.json"
import { connections } from "../support/apps.js"
import { grantsOf, thrown, tools } from "../support/grants.js"

const lead = { role: tools.role(["Read"]), mayEnable: tools.server("github"), subagents: ["worker"] }
const worker = { role: tools.role(["Bash", "Read"]) }
const agents = grantsOf({ lead, worker })
const levels = [{ enabled: ["github.createIssue"] }]
const both = (session) => [session.tools, session.subagents.worker.tools]

test("version 1 of the stored session is written and read as the fixture has it", () => {
  expect(JSON.parse(JSON.stringify(openSession(agents.lead, { levels, connections })))).toEqual(row)
  for (const stored of [row, JSON.stringify(row)])
    expect(both(restoreSession(agents, stored))).toEqual([row.tools, row.subagents.worker])
})

test.each([
  [{ allowedTools: [] }, [[], []]],
  [{ allowedTools: ["Read", "Bash"], disallowedTools: ["Read"] }, [[], ["Bash"]]],
  [{ allowedTools: ["Write", "github.deleteRepo", "github.createIssue"] }, [["github.createIssue"], []]],
  [
    { connections: undefined },
    [
      ["Agent", "Read"],
      ["Bash", "Read"],
    ],
  ],
])("a session opened with %j", (options, expected) => {
  expect(both(openSession(agents.lead, { levels, connections, ...options }))).toEqual(expected)
})

test.each([
  [{ allowedTools: ["Raed"] }, "UnknownToolError"],
  [{ allowTools: [] }, "InvalidToolConfigError"],
  [{ connections: [{ app: "GitHub" }] }, "InvalidToolConfigError"],
  [{ levels: Promise.resolve([]) }, "InvalidToolConfigError"],
  [Promise.resolve({}), "InvalidToolConfigError"],
])("no session opens with %j", (options, _tag) => {
  expect(thrown(() => openSession(agents.lead, options))).toMatchObject({ _tag })
})

test("a session never grows", () => {
  const more = [{ enabled: ["github.*"], includeDefaults: true }]
  for (const session of [openSession(agents.lead, { levels, connections }), restoreSession(agents, row)]) {
    expect(resolveToolConfig(more, connections, session).enabled).toEqual(row.tools)
  }
  expect(restoreSession(agents, row, { levels: more, connections }).tools).toEqual(row.tools)
})

describe("a restored session", () => {
  test("loses what today's policy denies, and gains nothing that it adds", () => {
    const today = grantsOf(
      {
        lead: { ...lead, role: tools.role(["Read", "Write"]), subagents: ["worker", "added"] },
        worker,
        added: worker,
      },
      { levels: [{ disabled: ["Bash", "github.createIssue"] }] },
    )
    const session = restoreSession(today, row)
    expect(both(session)).toEqual([["Agent", "Read"], ["Read"]])
    expect(session.decide("Agent", { subagent_type: "added" }).verdict).toBe("deny")
  })

  test("has today's limits", () => {
    const today = grantsOf({ lead, worker: { ...worker, limits: { Bash: { command: commands(["ls"]) } } } })
    const child = restoreSession(today, row).subagents.worker
    expect(["ls", "rm x"].map((command) => child.decide("Bash", { command }).verdict)).toEqual([
      "allow",
      "deny",
    ])
  })

  test.each([
    [{ levels: [...levels, { disabled: ["Read"] }] }, ["Agent", "github.createIssue"]],
    [{ levels: [] }, ["Agent", "Read"]],
    [{ connections: [] }, ["Agent", "Read"]],
    [{ connections }, row.tools],
  ])("under %j", (situation, expected) => {
    expect(restoreSession(agents, row, situation).tools).toEqual(expected)
  })

  test("drops a tool that no longer exists, follows a renamed one, and expands no wildcard", () => {
    expect(
      restoreSession(agents, { ...row, tools: ["Gone", "Task", "github.*", "mcp__github"] }).tools,
    ).toEqual(["Agent"])
  })

  test.each([
    [{ ...row, version: 3, more: 1 }, "unknown version 3"],
    [{ ...row, version: undefined }, '"version"'],
    [{ ...row, agent: "leed" }, 'Did you mean "lead"?'],
    [{ ...row, agent: "constructor" }, "unknown agent"],
    [{ ...row, tools: undefined }, '"tools"'],
    [{ ...row, tools: null }, '"tools"'],
    [{ ...row, subagents: { worker: "Bash" } }, '"subagents"'],
    [{ ...row, tool: [] }, 'unknown key "tool"'],
    [null, "expected an object but found null"],
    ['{"version":1,', "not JSON"],
  ])("is refused if its row is %j", (damaged, text) => {
    expect(thrown(() => restoreSession({ ...agents }, damaged))).toMatchObject({
      _tag: "InvalidSessionError",
      message: expect.stringContaining(text),
    })
  })
})

test("a program does nothing until it is run, and fails with a typed error for what is no grant", () => {
  const options = { disallowedTools: [] }
  const program = programs.openSession(agents.worker, options)
  options.disallowedTools.push("Bash")
  expect(Effect.runSync(program).can("Bash")).toBe(false)
  for (const wrong of [programs.openSession(undefined), programs.resolveToolConfig([], [], {})])
    expect(Effect.runSync(Effect.flip(wrong))._tag).toBe("InvalidToolConfigError")
})

describe("with services", () => {
  const whose = { scope: "acme", user: "u1" }
  const provide = (program, load) =>
    Effect.provide(
      program,
      Layer.mergeAll(
        Layer.succeed(programs.Levels, { load }),
        Layer.succeed(programs.Connections, {
          load: (user) => Effect.succeed(user === "u1" ? connections : []),
        }),
      ),
    )

  test("a session opens and is restored under what they load", async () => {
    const load = (scope) => Effect.succeed(scope === "acme" ? levels : [{ only: [] }])
    const run = (program) => Effect.runPromise(provide(program, load))
    expect(
      (await run(programs.openSessionFor(agents.lead, { ...whose, disallowedTools: ["Read"] }))).tools,
    ).toEqual(["Agent", "github.createIssue"])
    expect((await run(programs.restoreSessionFor(agents, row, { ...whose, user: "u2" }))).tools).toEqual([
      "Agent",
      "Read",
    ])
  })

  test.each([
    ["fails", () => Effect.fail(new Error("down"))],
    ["rejects", () => Effect.promise(() => Promise.reject(new Error("down")))],
    ["gives nothing", () => Effect.succeed(undefined)],
  ])("no session opens if loading %s", async (_, load) => {
    const error = await Effect.runPromise(
      Effect.flip(provide(programs.openSessionFor(agents.lead, whose), load)),
    )
    expect(error).toMatchObject({ _tag: "LoadError", what: "levels", key: "acme" })
  })

  test("errors are caught by their tag", () => {
    const program = programs.openSession(agents.lead, { levels: [{ requiredApps: ["Notion"] }] })
    expect(
      Effect.runSync(
        Effect.catchTag(program, "MissingAppsError", (error) => Effect.succeed(error.missingApps)),
      ),
    ).toEqual(["Notion"])
  })
})
