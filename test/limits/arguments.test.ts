import { mkdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import {
  absent,
  commands,
  definePolicy,
  domains,
  emails,
  fields,
  fromContext,
  mcpServer,
  oneOf,
  optional,
  paths,
  range,
  registry,
  toolset,
} from "toolcrib"
import { compilePolicy, openSession } from "toolcrib/hierarchy"
import { describe, expect, test } from "vitest"
import { z } from "zod/v3"
import { thrown } from "../support/grants.js"
import { temporaryFolder } from "../support/project.js"

const TYPES = { text: "string", list: "string[]", cap: "number" }
const VALUES = { text: "t1", list: [], cap: 5 }

function grantOf(agent, sources = [toolset(["t"])]) {
  const tools = registry(sources)
  const agents = { a: { role: tools.all, ...agent } }
  return compilePolicy(definePolicy({ registry: tools, context: TYPES, agents })).a
}
const limited = (limit, values) =>
  openSession(grantOf({ limits: { t: { x: limit } } }), { context: { ...VALUES, ...values } })

const ORDER = fields({ sku: oneOf(["A"]), count: optional(range({ max: 5 })), gift: absent() })

test.each([
  ["range", range({ min: 0, max: 100 }), [0, -0, 0.5, 100], [-1, 100.01, "5", [5], null, NaN, 5n, undefined]],
  ["range with one bound", range({ max: 1 }), [-1e308], [2, -Infinity]],
  [
    "emails",
    emails(["Ann@Example.com", "@acme.org"]),
    ["ann@example.com", "ANN@EXAMPLE.COM", "o'neil+x@acme.org", ["a@acme.org", "ann@example.com"]],
    [
      ...["bob@example.com", "a@sub.acme.org", "a@acme.org.evil.com", "@acme.org", "acme.org", "", []],
      ...["a@acme.org, b@evil.com", "b@evil.com,a@acme.org", "Ann <a@acme.org>", '"b@evil.com"@acme.org'],
      ...[
        "b%evil.com@acme.org",
        "evil.com!b@acme.org",
        "=?x?q?b=40evil.com=3e?=@acme.org",
        "b@evil.com@acme.org",
      ],
      ...[
        "a@acme.org\nBcc: b@evil.com",
        "a@acme.org\n",
        " a@acme.org",
        "a@\u0430cme.org",
        ["a@acme.org", "b@x.y"],
      ],
    ],
  ],
  ["optional", optional(oneOf([1])), [1, undefined, null], [2, "", false]],
  ["absent", absent(), [undefined, null], [0, "", false, [], {}]],
  [
    "fields",
    ORDER,
    [{ sku: "A" }, { sku: "A", count: 5, other: 1 }, [{ sku: "A" }, { sku: "A", gift: null }]],
    [
      ...[{}, { sku: "B" }, { sku: "A", count: 6 }, { sku: "A", gift: true }, [{ sku: "A" }, { sku: "B" }]],
      ...[[], "A", null, [[{ sku: "A" }]], Object.assign(Object.create({ gift: true }), { sku: "A" })],
    ],
  ],
  ["nested fields", fields({ order: ORDER }), [{ order: [{ sku: "A" }] }], [{ order: { sku: "B" } }, {}]],
  ["a context's text", oneOf(fromContext("text")), ["t1", ["t1"]], ["t2", "t", "1", undefined]],
  ["a context's empty list", oneOf(fromContext("list")), [], ["", "t1"]],
  ["a context's bound", range({ min: 1, max: fromContext("cap") }), [1, 5], [0, 6]],
])("%s allows what it says and no more", (_, limit, allowed, refused) => {
  const verdictOf = (x) => [x, limited(limit).decide("t", { x }).verdict]
  expect(allowed.map(verdictOf)).toEqual(allowed.map((x) => [x, "allow"]))
  expect(refused.map(verdictOf)).toEqual(refused.map((x) => [x, "deny"]))
})

test("an input that is no plain object does not pass for one that leaves an argument out", () => {
  const inputs = [Object.create({ x: 1 }), '{"x":1}', [1], new Map([["x", 1]])]
  expect(inputs.map((input) => limited(absent()).decide("t", input).verdict)).toEqual(
    inputs.map(() => "deny"),
  )
  expect(limited(absent()).decide("t").verdict).toBe("allow")
})

test("a field that a server could take for a limited one is refused", () => {
  const grant = grantOf({ limits: { "s.t": { x: fields({ force: absent() }) } } }, [mcpServer("s", ["t"])])
  expect([{ Force: true }, { other: 1 }].map((x) => grant.decide("s.t", { x }).verdict)).toEqual([
    "deny",
    "allow",
  ])
})

describe("a value of the context", () => {
  test.each([
    [oneOf, "*", ["t1"], ["*"]],
    [emails, "@example.com", ["ann@example.com", "@example.com"], []],
    [emails, "Ann@example.com", ["bob@example.com"], ["ann@example.com"]],
    [domains, "*.example.com", ["https://a.example.com", "https://*.example.com"], []],
    [domains, "Example.com", ["https://a.example.com"], ["https://example.com/a"]],
    [paths, "**", ["a"], ["**/a"]],
    [paths, "", ["a", "."], []],
    [paths, "t/{a,b}", ["t/a/x"], ["t/{a,b}/x"]],
    [paths, "t/a", ["t/ab", "t/a/../b", "t"], ["t/a", "t/a/x/y"]],
  ])("is literal in %o: %j", (make, text, refused, allowed) => {
    const session = limited(make(fromContext("text")), { text })
    const passing = [...refused, ...allowed].filter((x) => session.decide("t", { x }).verdict === "allow")
    expect(passing).toEqual(allowed)
  })

  test("keeps the exceptions of paths, also outside the working directory, and no link leads out of it", () => {
    const [cwd, text] = [temporaryFolder(), temporaryFolder()]
    mkdirSync(join(text, "a"))
    symlinkSync(cwd, join(text, "out"))
    const session = limited(paths(fromContext("text"), { except: [".env", "keys/old"] }), { text })
    const verdicts = ["a/b", "a/.env", "keys/old/k", "out/b"].map(
      (path) => session.decide("t", { x: join(text, path) }, { cwd }).verdict,
    )
    expect(verdicts).toEqual(["allow", "deny", "deny", "deny"])
  })

  test.each([
    [oneOf(fromContext("text")), "t1"],
    [range({ max: fromContext("cap") }), 1],
  ])("is not there without a session, so the call is refused", (limit, x) => {
    expect(grantOf({ limits: { t: { x: limit } } }).decide("t", { x })).toMatchObject({
      verdict: "deny",
      reason: expect.stringContaining("no session has given"),
    })
  })
})

describe('"*"', () => {
  const sources = [toolset({ get: { args: ["id"] }, put: { args: ["id", "text"] }, now: { args: [] } })]

  test("binds every tool that has the argument, beside a tool's own limit", () => {
    const grant = grantOf({ limits: { "*": { id: oneOf([1, 2]) }, put: { id: oneOf([2, 3]) } } }, sources)
    const passing = (tool) =>
      [1, 2, 3, undefined].filter((id) => grant.decide(tool, { id }).verdict === "allow")
    expect(["get", "put", "now"].map(passing)).toEqual([[1, 2], [2], [1, 2, 3, undefined]])
  })

  test.each([
    [
      sources,
      { idd: oneOf([1]) },
      'unknown argument "idd" in the limits on "*" of agent "a"\n  Did you mean "id"?',
    ],
    [[...sources, toolset({ t: { args: ["ID"] } })], { id: oneOf([1]) }, 'does not bind "ID" of "t"'],
    [
      [...sources, toolset({ t: { types: { where: { list: { fields: { id: "number" } } } } } })],
      { id: oneOf([1]) },
      'does not bind "where"',
    ],
    [
      [...sources, toolset({ t: z.object({}).passthrough() })],
      { id: oneOf([1]) },
      'the arguments of "t" are unknown',
    ],
    [[toolset({ mail: { args: ["to", "bcc"] } })], { to: emails(["a@b.c"]) }, "add bcc: absent()"],
    [[...sources, toolset(["t"])], { id: oneOf([1]) }, 'the arguments of "t" are unknown'],
    [
      [toolset({ sh: { args: ["id"], does: { shell: "id" } } })],
      { id: paths(["a"]) },
      "only commands() or oneOf()",
    ],
  ])("is an error where it cannot hold: %#", (given, limits, text) => {
    expect(thrown(() => grantOf({ limits: { "*": limits } }, given)).message).toContain(text)
  })
})

describe("confirmUnless", () => {
  test("asks for what does not pass, and a limit still refuses", () => {
    const grant = grantOf({
      limits: { t: { x: range({ max: 1000 }) } },
      confirmUnless: { t: { x: range({ max: 100 }) } },
    })
    expect([100, 101, 1000, 1001].map((x) => grant.decide("t", { x }).verdict)).toEqual([
      "allow",
      "confirm",
      "confirm",
      "deny",
    ])
    expect(grant.decide("t", { x: 101 }).reason).toBe(
      'Agent "a" needs approval for this call of "t" because of x, as it is 101. Without approval: a number up to 100.',
    )
  })

  test("asks before git push, and not before git status", () => {
    const grant = grantOf({ confirmUnless: { t: { line: commands(["git status"]) } } })
    const lines = ["git status", "git push", "git status && git push", undefined]
    expect(lines.map((line) => grant.decide("t", { line }).verdict)).toEqual([
      "allow",
      "confirm",
      "confirm",
      "confirm",
    ])
  })

  test("sends a server the path that it let through, and leaves any other input alone", () => {
    const cwd = temporaryFolder()
    const limits = { "s.t": { x: fields({ at: paths(["docs/**"]) }) } }
    const grant = grantOf({ confirmUnless: limits }, [mcpServer("s", ["t"])])
    expect(grant.decide("s.t", { x: [{ at: "docs/a" }] }, { cwd }).input).toEqual({
      x: [{ at: join(cwd, "docs/a") }],
    })
    expect(grant.decide("s.t", { x: { at: 5 } }, { cwd })).not.toHaveProperty("input")
  })
})

const typed = { n: "number", s: "string", ns: { list: "number" }, o: { list: { fields: { n: "number" } } } }
const endless = { fields: {} }
endless.fields.x = endless

test.each([
  [{ n: range({ min: 2, max: 1 }) }, "min 2 is above max 1"],
  [{ n: range({ max: undefined }) }, "expected a number for max"],
  [{ n: range({ max: Infinity }) }, "expected a finite number"],
  [{ n: range({ maximum: 1 }) }, 'unknown key "maximum"'],
  [{ s: emails(["example.com"]) }, "expected an address"],
  [{ s: optional("a") }, "optional() or absent() but found"],
  [{ o: fields({}) }, "names no field"],
  [{ o: endless }, "nested more than 16 deep"],
  [{ s: oneOf(fromContext("txt")) }, 'unknown context key "txt"'],
  [{ s: commands(fromContext("list")) }, "expected a list of strings"],
  [{ n: range({ max: fromContext("text") }) }, 'the context\'s "text" has the type string'],
  [{ s: emails(fromContext("cap")) }, 'the context\'s "cap" has the type number'],
  [{ n: oneOf(fromContext("text")) }, '"n" has the type number'],
  [{ s: optional(range({ max: 1 })) }, '"s" has the type string'],
  [{ s: oneOf(["a", 1]) }, 'takes the type number, but "s"'],
  [{ ns: range({ max: 1 }) }, '"ns" has the type list'],
  [{ o: fields({ m: absent() }) }, 'unknown field "m"'],
  [{ o: fields({ n: emails([]) }) }, '"o.n" has the type number'],
])("wrong limit %# is a build error", (limits, text) => {
  const sources = [toolset({ t: { args: Object.keys(typed), types: typed } })]
  expect(thrown(() => grantOf({ limits: { t: limits } }, sources)).message).toContain(text)
})

test('a limit under "*" passes over a tool that is named like a method of every object', () => {
  const tools = registry([toolset({ toString: { args: [] }, t: { args: ["x"] } })])
  const agents = { a: { role: tools.all, limits: { "*": { x: oneOf([1]) } } } }
  const { a } = compilePolicy(definePolicy({ registry: tools, agents }))
  expect(a.decide("toString", { x: 2 }).verdict).toBe("allow")
  expect(a.decide("t", { x: 2 }).verdict).toBe("deny")
})
