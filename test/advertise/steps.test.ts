import fc from "fast-check"
import { toolset } from "toolcrib"
import { advertiser, grantedTo, rewrite } from "toolcrib/advertise"
import { guard, ToolcribError } from "toolcrib/runtime"
import { expect, test } from "vitest"
import { agents, soleAgent } from "./policy.js"

const request = (...names) => ({
  tools: names.map((name) => ({ name, description: name, input_schema: {} })),
})
const failure = (_tag, text) => expect.objectContaining({ _tag, message: expect.stringContaining(text) })

test("steps see ids and the run, in order, and cannot reorder the request", () => {
  const seen = []
  const steps = [
    grantedTo((run) => run.grant),
    rewrite("notes.search", ({ description }, run) => ({ description: `${description} for ${run.user}` })),
    (tools) => seen.push(...tools) && tools.toReversed(),
  ]
  const result = advertiser(agents, steps).anthropic(request("read", "write", "mcp__notes__search"), {
    grant: agents.reader,
    user: "u1",
  })
  expect(seen.map(({ name }) => name)).toEqual(["read", "notes.search"])
  expect(result.tools.map(({ description }) => description)).toEqual(["read", "mcp__notes__search for u1"])
})

test("grantedTo takes a guard, or a function that gives one, and follows its grant", () => {
  let grant = agents.all
  const held = guard(() => grant)
  const steps = [grantedTo(held), grantedTo(() => held)]
  grant = agents.reader
  for (const step of steps)
    expect(advertiser(agents, [step]).anthropic(request("read", "write"))).toEqual(request("read"))
})

test("the hints for one request's unknown names share one budget", () => {
  const names = Array.from({ length: 5000 }, (_, at) => `list_open_tickets_${at}`)
  const sole = soleAgent(toolset(names))
  const hinted = []
  const onRemove = (removals) => hinted.push(removals.map(({ message }) => message.includes("Did you mean")))
  const { anthropic } = advertiser({ sole }, [grantedTo(sole)], { onRemove })
  const wrong = names.slice(0, 40).map((name) => name.replace("open", "closed"))
  anthropic(request(...wrong))
  anthropic(request(wrong.at(-1)))
  expect([hinted[0][0], hinted[0].at(-1), hinted[1][0]]).toEqual([true, false, true])
})

test("each definition of a tool is rewritten from its own text", () => {
  const { anthropic } = advertiser(agents, [
    grantedTo(agents.all),
    rewrite("read", ({ description }) => ({ description: `${description}!` })),
  ])
  const tools = ["a", "b"].map((description) => ({ name: "read", description }))
  expect(anthropic({ tools }).tools.map(({ description }) => description)).toEqual(["a!", "b!"])
})

test("a tool that a step drops does not come back as a second definition", () => {
  const { anthropic } = advertiser(agents, [
    grantedTo(agents.all),
    (tools) => tools.filter(({ description }) => description !== "a"),
  ])
  expect(anthropic({ tools: ["a", "b"].map((description) => ({ name: "read", description })) })).toEqual({})
})

test("names maps other spellings, for hosted servers too", () => {
  const names = { find: "notes.search", make: "notes.create", "kb.lookup": "notes.search" }
  const advertise = advertiser(agents, [grantedTo(agents.reader)], { names })
  expect(advertise.anthropic(request("find", "make"))).toEqual(request("find"))
  expect(
    advertise.openaiResponses({ tools: [{ type: "mcp", server_label: "kb" }] }).tools[0].allowed_tools,
  ).toEqual(["lookup"])
})

test("onRemove says what went and why", () => {
  const reports = []
  const steps = [grantedTo(agents.reader), (tools) => tools.filter(({ name }) => name !== "read")]
  const { anthropic } = advertiser(agents, steps, { onRemove: (...report) => reports.push(report) })
  anthropic(request("notes.search"), "first")
  anthropic(request("raed", "write", "read"), "second")
  const removals = [
    {
      name: "raed",
      id: undefined,
      cause: "unregistered",
      message: '"raed" is removed: it is not in the registry. Did you mean "read"?',
    },
    {
      name: "write",
      id: "write",
      cause: "not-granted",
      message: '"write" is removed: the grant does not hold it.',
    },
    { name: "read", id: "read", cause: "step", message: '"read" is removed: step 2 dropped it.' },
  ]
  expect(reports).toEqual([[removals, "second"]])
})

test.each([
  ["brings back a denied tool", (tools) => [...tools, { ...tools[0], name: "write" }]],
  ["renames a tool", (tools) => tools.map((tool) => ({ ...tool, name: "other" }))],
  ["repeats a tool", (tools) => [...tools, ...tools]],
  ["returns nothing", () => undefined],
  ["is asynchronous", async (tools) => tools],
  ["loses a description", (tools) => tools.map(({ name, schema }) => ({ name, schema }))],
  ["loses a schema", (tools) => tools.map(({ name, description }) => ({ name, description }))],
])("a step that %s is an error", (_, step) => {
  const { anthropic } = advertiser(agents, [grantedTo(agents.reader), step])
  expect(() => anthropic(request("read", "write"))).toThrow(failure("InvalidStepError", "step 2"))
})

test.each([
  [() => "text", 'found "text" in the rewrite of "read"'],
  ["text", 'found "text"'],
  [async () => ({ description: "" }), "found a Promise"],
  [{ descripton: "" }, 'Did you mean "description"?'],
  [() => ({ descripton: "" }), 'Did you mean "description"?'],
  [(tool) => ({ ...tool, name: "other" }), 'unknown key "name"'],
])("a rewrite that would change nothing is an error: %#", (change, text) => {
  expect(() =>
    advertiser(agents, [grantedTo(agents.all), rewrite("read", change)]).anthropic(request("read")),
  ).toThrow(failure("InvalidToolConfigError", text))
})

test.each([
  [(tool) => ({ ...tool, description: "New." }), "New."],
  [() => undefined, "read"],
])("a rewrite may give the whole tool, or nothing: %#", (change, description) => {
  expect(
    advertiser(agents, [grantedTo(agents.all), rewrite("read", change)]).anthropic(request("read")).tools,
  ).toMatchObject([{ description }])
})

test("a step cannot hide that the provider runs a tool", () => {
  const steps = [(tools) => tools.map((tool) => ({ ...tool, providerRun: false })), grantedTo(agents.limited)]
  expect(() => advertiser(agents, steps).openaiChat({ web_search_options: {} })).toThrow(
    failure("UnenforceableError", "web_search"),
  )
})

test.each([
  [
    () => advertiser(agents, [rewrite("notes.serch", {})]),
    "UnknownToolError",
    'Did you mean "notes.search"?',
  ],
  [() => advertiser(agents, [rewrite("mcp__notes__search", {})]), "UnknownToolError", "in step 1"],
  [() => advertiser(agents, [], { names: { a: "raed" } }), "UnknownToolError", "in names"],
  [() => advertiser(agents, [], { name: {} }), "InvalidToolConfigError", 'Did you mean "names"?'],
  [() => advertiser(agents, [agents.reader]), "InvalidToolConfigError", "expected a function"],
  [() => advertiser({}, []), "InvalidToolConfigError", "expected a grant"],
  [
    () => advertiser(agents, [grantedTo(() => undefined)]).anthropic(request("read")),
    "InvalidToolConfigError",
    "expected a grant",
  ],
  [() => advertiser(agents, [grantedTo(agents.all)]).anthropic("{}"), "InvalidRequestError", "the request"],
  [
    () => advertiser(agents, [grantedTo(agents.all)]).anthropic({ tools: { name: "write" } }),
    "InvalidRequestError",
    "in tools",
  ],
])("bad input is a tagged error: %#", (act, tag, text) => {
  expect(act).toThrow(failure(tag, text))
})

test.each(["openaiChat", "openaiResponses", "anthropic", "gemini"])(
  "%s throws only tagged errors, and lets no denied tool through",
  (format) => {
    const { entry } = fc.letrec((tie) => {
      const list = fc.oneof({ depthSize: "small", maxDepth: 3 }, fc.constantFrom(null, 1, "x", {}), {
        arbitrary: fc.array(tie("entry"), { maxLength: 3 }),
        weight: 9,
      })
      const word = fc.constantFrom("read", "write", "notes", "search", "__proto__", "", 7, null)
      const type = fc.constantFrom(
        "function",
        "custom",
        "namespace",
        "mcp",
        "mcp_toolset",
        "allowed_tools",
        "tool",
        "additional_tools",
        "configuration_update",
        "tool_addition",
        "tool_result",
        null,
      )
      const fields = {
        type,
        name: word,
        server_label: word,
        mcp_server_name: word,
        function: fc.record({ name: word }),
        tools: list,
        content: list,
        allowed_tools: list,
        functionDeclarations: list,
      }
      return {
        entry: fc.oneof(fc.constantFrom(null, "write"), {
          arbitrary: fc.record(fields, { requiredKeys: [] }),
          weight: 9,
        }),
      }
    })
    const list = fc.array(entry, { maxLength: 4 })
    const requests = fc.record(
      { tools: list, input: list, messages: list, mcp_servers: list, tool_choice: entry },
      { requiredKeys: ["tools"] },
    )
    let answered = 0
    const property = fc.property(requests, (given) => {
      const before = JSON.stringify(given)
      let result = {}
      try {
        result = advertiser(agents, [grantedTo(agents.none)])[format](given)
        answered++
      } catch (error) {
        expect(error).toBeInstanceOf(ToolcribError)
      }
      expect(result.tools ?? []).toEqual([])
      expect(JSON.stringify(given)).toBe(before)
    })
    fc.assert(property, { seed: 4, numRuns: 400 })
    expect(answered).toBeGreaterThan(100)
  },
)

test("steps without grantedTo are an error, unless showUngranted is asked for", () => {
  for (const options of [undefined, { showUngranted: false }])
    expect(() => advertiser(agents, [rewrite("read", {})], options)).toThrow("no step is `grantedTo`")
  expect(() => advertiser(agents, [], { showUngranted: "no" })).toThrow("expected true or false")
  const { anthropic } = advertiser({ none: agents.none }, [], { showUngranted: true })
  expect(anthropic(request("write", "wrote"))).toEqual(request("write"))
})
