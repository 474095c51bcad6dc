import { runSync } from "effect/Effect"
import fc from "fast-check"
import { claudeCode, commands, definePolicy, domains, mcpServer, oneOf, paths, registry } from "toolcrib"
import { compilePolicy, openSession } from "toolcrib/hierarchy"
import { limiter } from "toolcrib/limits"
import { defineGrants } from "toolcrib/runtime"
import { expect, test } from "vitest"
import { compileData } from "../../dist/hierarchy/compile.js"
import { changesBetween, describeChange } from "../../dist/review/diff.js"
import { holdingChanges } from "../../dist/review/holdings.js"
import { CompiledPolicy } from "../../dist/runtime/all.js"

// These call the comparison itself: through the command, each case would cost two processes and a commit.

/** One agent `a` with these fields, beside `others`. Roles are lists of ids. */
function policy({ others = {}, levels, server, ...a }) {
  const tools = registry([claudeCode, mcpServer("s", ["t", "u"], server).with({ does: { t: {}, u: {} } })])
  const agents = Object.entries({ a, ...others }).map(
    ([name, { role = [], mayEnable = [], confirm, ...rest }]) => [
      name,
      {
        role: tools.role(role),
        mayEnable: tools.role(mayEnable),
        confirm: confirm && tools.role(confirm),
        ...rest,
        // An agent with no file tool cannot have files.
        ...([...role, ...mayEnable].every((id) => id.startsWith("s.")) && { files: undefined }),
      },
    ],
  )
  return definePolicy({ registry: tools, agents: Object.fromEntries(agents), levels })
}

const dataOf = (spec) => runSync(compileData(policy(spec)))
const compiled = (data) => new CompiledPolicy(data, limiter)
const compare = (before, after) => changesBetween(compiled(dataOf(before)), compiled(dataOf(after)))
const lines = (changes) => changes.map((each) => `${each.agent} ${each.tool}: ${describeChange(each)}`)

const t = { role: ["s.t"] }
const limited = (limit) => ({ ...t, limits: { "s.t": { x: limit } } })
const filed = (files) => ({ role: ["Read", "Edit"], files })
const team = (a, b, c = {}) => ({ ...a, others: { b, c } })
const onlyB = { subagents: ["b", "c"], limits: { Agent: { subagent_type: oneOf(["b"]) } } }
/** Before and after `a`, which reaches `c` by way of `b`, also reaches it directly. */
const shortcut = (b, more) =>
  [["b"], ["b", "c"]].map((reaches) => team({ reaches, ...more }, { subagents: ["c"], ...b }, t))

test.each([
  ["a tool", {}, t, ["a s.t: new: held"]],
  ["a higher ceiling", {}, { mayEnable: ["s.t"] }, ["a s.t: new: may be enabled"]],
  ["a tool by default", { mayEnable: ["s.t"] }, t, ["a s.t: now held without being enabled"]],
  ["a lifted denial", { ...t, levels: [{ disabled: ["s.t"] }] }, t, ["a s.t: new: held"]],
  ["a new agent", {}, { others: { b: t } }, ["b s.t: new: held"]],
  ["a dropped approval", { ...t, confirm: ["s.t"] }, t, ["a s.t: no longer needs approval"]],
  ["a dropped limit", limited(oneOf([1])), t, ['a s.t: limit dropped: "x" takes one of 1']],
  ["another value", limited(oneOf([1])), limited(oneOf([1, "1"])), ['a s.t: "x" now allows "1"']],
  ["a shorter command", limited(commands(["git log *"])), limited(commands(["git *"])), ['allows "git *"']],
  [
    "naming one of the policy's own files",
    { role: ["Write"], files: {} },
    { role: ["Write"], files: { write: ["**", ".mcp.json"] } },
    ['may now write ".mcp.json"'],
  ],
  [
    "further arguments",
    limited(commands(["git log"])),
    limited(commands(["git log *"])),
    ['allows "git log *"'],
  ],
  ["a wider domain", limited(domains(["*.a.b.c", "x.b.c"])), limited(domains(["*.b.c"])), ['"*.b.c"']],
  ["a wider folder", limited(paths(["a/b/**", "a/*.md"])), limited(paths(["a/**"])), ['allows "a/**"']],
  ["a folder above", limited(paths(["**"])), limited(paths(["**", "../x/**"])), ['"../x/**"']],
  ["an absolute folder", limited(paths(["/a/**"])), limited(paths(["/a/**", "/a/b/**"])), ['"/a/b/**"']],
  ["a glob below no whole folder", limited(paths(["a/*"])), limited(paths(["a/*", "a/b/c"])), ['"a/b/c"']],
  [
    "a dropped except",
    limited(paths(["**"], { except: ["a/b"] })),
    limited(paths(["**"])),
    ['excepts "a/b"'],
  ],
  ["dropped files", filed({}), filed(undefined), ["a Edit: limit dropped", "a Read: limit dropped"]],
  [
    "files.write left to its default",
    filed({ write: ["a/**"] }),
    filed({}),
    ['a Edit: files now allows "**"'],
  ],
  ["files.read left to its default", filed({ read: ["a/**"] }), filed({}), ['a Read: files now allows "**"']],
  [
    "a dropped files.except",
    filed({ except: [".env"] }),
    filed({}),
    ["a Edit: files no", "a Read: files no"],
  ],
  ["a dropped app", { ...t, server: { app: "A" } }, t, ['a s.t: no longer needs a connection to "A"']],
  [
    "a dropped required app",
    { levels: [{ requiredApps: ["A"] }] },
    {},
    ["null null: a session no longer needs"],
  ],
  ["an alias", t, { ...t, server: { aliases: { v: "t" } } }, ['now also answers to "mcp__s__v", "s.v"']],
  ["defaults that stay", t, { ...t, levels: [{ includeDefaults: true }] }, ["includeDefaults: false"]],
  ["a default that is enabled", t, { ...t, levels: [{ enabled: ["s.t"] }] }, ["includeDefaults: false"]],
  ["defaults back", { ...t, levels: [{ includeDefaults: false }] }, t, ["a s.t: now held without"]],
  [
    "a role that is left out for now",
    { mayEnable: ["s.t"], levels: [{ includeDefaults: false }] },
    { ...t, levels: [{ includeDefaults: false }] },
    ["includeDefaults: true"],
  ],
  [
    "an approval that one of two holders drops",
    team({ ...t, confirm: ["s.t"] }, { ...t, confirm: ["s.t"] }),
    team({ ...t, confirm: ["s.t"] }, t),
    ["b s.t: no longer needs approval"],
  ],
  [
    "a role that one of two agents will get back",
    { ...team({ mayEnable: ["s.t"] }, { mayEnable: ["s.t"] }), levels: [{ includeDefaults: false }] },
    { ...team({ mayEnable: ["s.t"] }, t), levels: [{ includeDefaults: false }] },
    ["b s.t: now held under a level with includeDefaults: true"],
  ],
  ["a path to a tool", team({}, t), team({ reaches: ["b"] }, t), ['a s.t: through "b", new: held']],
  [
    "a tool two agents away",
    team({ subagents: ["b"] }, { reaches: ["c"] }),
    team({ subagents: ["b"] }, { reaches: ["c"] }, t),
    ['a s.t: through "b" -> "c", new', 'b s.t: through "c", new', "c s.t: new"],
  ],
  [
    "a path around a limit",
    team(limited(oneOf([1])), t),
    team({ ...limited(oneOf([1])), reaches: ["b"] }, t),
    ['a s.t: through "b", new: held'],
  ],
  [
    "a looser subagent",
    team({ subagents: ["b"] }, { ...t, confirm: ["s.t"] }),
    team({ subagents: ["b"] }, t),
    ['a s.t: through "b", no longer needs approval', "b s.t"],
  ],
  [
    "a tool that was only reached",
    team({ reaches: ["b"] }, t),
    team({ ...t, reaches: ["b"] }, t),
    ["a s.t: new"],
  ],
  [
    "one more subagent",
    team({ subagents: ["b"] }, {}),
    team({ subagents: ["b", "c"] }, {}),
    ['a Agent: subagents now allows "c"'],
  ],
  ["a dropped agentFile", { agentFile: "a.md" }, {}, ['a null: agentFile "a.md" is no longer held']],
  [
    "an agent that leaves its file behind",
    { others: { b: { agentFile: "b.md" } } },
    {},
    ["b null: agentFile"],
  ],
  [
    "a path around the approval of Agent",
    team({ subagents: ["b"], confirm: ["Agent"] }, t),
    team({ subagents: ["b"], confirm: ["Agent"], reaches: ["b"] }, t),
    [
      'a s.t: through "b", no longer bound by the caller\'s session',
      "the delegation path no longer needs approval",
    ],
  ],
  [
    "a path out of the session to a tool that it holds",
    team(t, t),
    team({ ...t, reaches: ["b"] }, t),
    ['a s.t: through "b", new: held; not bound by the caller\'s session'],
  ],
  [
    "a path around the limit on Agent",
    team(onlyB, {}, t),
    team({ ...onlyB, reaches: ["c"] }, {}, t),
    ['a s.t: through "c", new: held'],
  ],
  ["a path around a later approval", ...shortcut({ confirm: ["Agent"] }), ["no longer needs approval"]],
  [
    "a path around a later limit",
    ...shortcut({ limits: { Agent: { prompt: oneOf(["go"]) } } }),
    ["no longer needs a call within the limits on starting subagents"],
  ],
  [
    "a path around an Agent that is not enabled",
    ...shortcut({}, { levels: [{ includeDefaults: false }] }),
    ["no longer needs a level that enables starting subagents"],
  ],
  ["any child", team({ subagents: ["b"] }, {}), team({ role: ["Agent"] }, {}), ["a Agent: limit dropped"]],
])("%s is a gain, and undoing it is a loss", (_, before, after, expected) => {
  const [done, undone] = [compare(before, after), compare(after, before)]
  expect(lines(done.gains)).toEqual(expected.map((part) => expect.stringContaining(part)))
  expect([done.losses, undone.gains]).toEqual([[], []])
  expect(undone.losses.map(({ tool }) => tool)).toEqual(done.gains.map(({ tool }) => tool))
})

test.each([
  ["another kind of limit", limited(oneOf(["a"])), limited(commands(["a"])), "limit dropped"],
  ["a limit on another argument", limited(oneOf([1])), { ...t, limits: { "s.t": { y: oneOf([1]) } } }, '"x"'],
  ["a command that only starts alike", limited(commands(["git"])), limited(commands(["gitk"])), '"gitk"'],
  ["the host of a wildcard", limited(domains(["*.a.b"])), limited(domains(["a.b"])), '"a.b"'],
  ["a folder that only starts alike", limited(paths(["a/**"])), limited(paths(["ab/**"])), '"ab/**"'],
  ["files outside the working directory", filed(undefined), filed({ read: ["/etc/**"] }), '"/etc/**"'],
  ["a moved agentFile", { agentFile: "a.md" }, { agentFile: "b.md" }, '"a.md" is no longer held'],
  ["reaches for subagents", team({ subagents: ["b"] }, t), team({ reaches: ["b"] }, t), "no longer bound"],
  [
    "a folder that was excepted",
    limited(paths(["../x/**"], { except: ["private"] })),
    limited(paths(["../x/private/**"], { except: ["private"] })),
    'no longer excepts "../x/**/private"',
  ],
  [
    "an exception that goes with a folder inside another",
    limited(paths(["../**", "../x/*"], { except: ["/key"] })),
    limited(paths(["../**"], { except: ["/key", "a/b"] })),
    'no longer excepts "../x/key"',
  ],
  [
    "an exception that goes with a glob that only looks outside",
    limited(paths(["**", "*/../x"], { except: ["a/b"] })),
    limited(paths(["**"], { except: ["a/c"] })),
    'no longer excepts "a/b"',
  ],
  ["a file beside the folders", limited(paths(["*/**"])), limited(paths(["a"])), 'allows "a"'],
  ["brackets read both ways at once", limited(paths(["[a]/[b]"])), limited(paths(["a/[b]"])), '"a/[b]"'],
  [
    "an exception that now holds in the working directory alone",
    limited(paths(["../x/**"], { except: ["/a/b"] })),
    limited(paths(["../x/**"], { except: ["a/b", "a/c"] })),
    '"../x/a/b"',
  ],
  ["another app", { ...t, server: { app: "A" } }, { ...t, server: { app: "B" } }, '"A"'],
  [
    "an alias that is retired",
    { ...t, server: { aliases: { v: "t" } } },
    { ...t, server: { retired: ["v"] } },
    'disables "mcp__s__v", "s.v" no longer denies it',
  ],
  [
    "an alias that moves",
    { ...t, server: { aliases: { v: "t" } } },
    { ...t, server: { aliases: { v: "u" } } },
    "no longer denies it",
  ],
])("%s is a gain as well as a loss", (_, before, after, part) => {
  const { gains, losses } = compare(before, after)
  expect(lines(gains)).toEqual([expect.stringContaining(part)])
  expect(losses).not.toEqual([])
})

test.each([
  ["an app in other letters", { ...t, server: { app: "A" } }, { ...t, server: { app: "a" } }],
  [
    "a required app in other letters",
    { levels: [{ requiredApps: ["a"] }] },
    { levels: [{ requiredApps: ["A"] }] },
  ],
  ["an alias of a tool that nobody has", t, { ...t, server: { aliases: { v: "u" } } }],
  ["an agentFile in another spelling", { agentFile: "x/a.md" }, { agentFile: "./x//a.md" }],
  [
    "a subagent that the limit on Agent refuses",
    team({ ...onlyB, subagents: ["b"] }, {}, t),
    team(onlyB, {}, t),
  ],
  ["another path to the same tool", team({ reaches: ["b"] }, t, t), team({ reaches: ["c"] }, t, t)],
])("%s is no change", (_, before, after) => {
  expect(compare(before, after)).toEqual({ gains: [], losses: [] })
})

test("holdingChanges lists each tool whose standing differs, for the agents of both policies", () => {
  const [before, after] = [
    { role: ["Read", "s.t"], mayEnable: ["s.u"], others: { b: t, same: t } },
    { role: ["Read", "s.u"], others: { c: { mayEnable: ["s.t"] }, same: t } },
  ].map((spec) => compiled(dataOf(spec)))
  expect(Object.fromEntries(holdingChanges(before, after))).toEqual({
    a: [
      { tool: "s.t", before: "held", after: "none" },
      { tool: "s.u", before: "mayEnable", after: "held" },
    ],
    b: [{ tool: "s.t", before: "held", after: "none" }],
    c: [{ tool: "s.t", before: "none", after: "mayEnable" }],
    same: [],
  })
})

/** An agent with these fields that holds `s.t`, as `source` describes it, beside one that it may start. */
function holding(fields, { does, tags, ...source }) {
  const args = ["path", "to", "pattern", "agent"]
  const tools = registry([claudeCode, mcpServer("s", { t: { args, does, tags } }, source)])
  const agents = { a: { role: tools.role(["Read", "s.t"]), ...fields }, b: { role: tools.role([]) } }
  return compiled(runSync(compileData(definePolicy({ registry: tools, agents }))))
}

const files = { files: { except: [".env"] } }
const within = { limits: { "s.t": { path: paths(["a/**"], { except: [".env"] }) } } }
const [reads, writes, searches] = ["reads", "writes", "searches"].map((action) => ({
  does: { [action]: "path" },
}))
const moves = { does: { writes: ["path", "to"] } }
const remote = { local: false }
const OWN = `limit dropped: "path" is none of the policy's own files`

test.each([
  ["files", "does is emptied", files, reads, { does: {} }, "limit dropped: files"],
  ["files", "writes becomes reads", files, writes, reads, "limit dropped: files"],
  ["files", "searches becomes reads", files, searches, reads, "limit dropped: files"],
  ["files", "an argument is left out", files, moves, writes, "limit dropped: files"],
  [
    "files",
    "globs is dropped",
    files,
    { does: { searches: "path", globs: "pattern" } },
    searches,
    'in "pattern"',
  ],
  [
    "files",
    "a tool is called built in",
    files,
    searches,
    { ...searches, builtIn: true },
    "all that a folder holds",
  ],
  ["files", "local is false", files, reads, remote, "limit dropped: files"],
  [
    "subagents",
    "starts is dropped",
    { subagents: ["b"] },
    { does: { starts: "agent" } },
    { does: {} },
    'dropped: starts "b"',
  ],
  [
    "subagents",
    "starts names another argument",
    { subagents: ["b"] },
    { does: { starts: "agent" } },
    { does: { starts: "to" } },
    'dropped: starts "b"',
  ],
  ["paths", "searches becomes reads", within, searches, reads, "all that a folder holds"],
  [
    "paths",
    "a read-only tool says that it reads",
    within,
    { tags: ["read"] },
    reads,
    "all that a folder holds",
  ],
  ["paths", "a move becomes a write", within, moves, writes, 'a folder that "to" moves'],
  ["paths", "local is false", within, reads, remote, "no longer sent as the absolute path"],
  ["protection", "does is dropped", {}, writes, {}, OWN],
  ["protection", "does is emptied", {}, writes, { does: {} }, OWN],
  ["protection", "writes becomes reads", {}, writes, reads, OWN],
  ["protection", "local is false", {}, writes, remote, OWN],
  ["protection", "an undeclared tool gets an empty does", {}, {}, { does: {} }, OWN],
  ["protection", "an undeclared tool is tagged read", {}, {}, { tags: ["read"] }, OWN],
  ["protection", "an undeclared tool is not local", {}, {}, remote, OWN],
])("it is a gain that %s binds less because %s", (_, __, fields, narrow, wide, part) => {
  const [before, after] = [holding(fields, narrow), holding(fields, wide)]
  const { gains } = changesBetween(before, after)
  expect(lines(gains)).toContainEqual(expect.stringContaining(part))
  expect(changesBetween(after, before).losses).toHaveLength(gains.length)
})

test.each([
  [{ files: { write: ["src/**", "README.md"] } }, { files: { write: ["src/**"] } }],
  [
    { limits: { "s.t": { path: paths(["src/**", "a"]) } } },
    { limits: { "s.t": { path: paths(["src/**"]) } } },
  ],
])("it is a gain that whole folders can now be moved (%#)", (before, after) => {
  const { gains } = changesBetween(holding(before, moves), holding(after, moves))
  expect(lines(gains)).toContainEqual(expect.stringContaining("moving a whole folder"))
})

test.each([
  ["does, where nothing is bound by it", {}, reads, { does: {} }],
  [
    "local, where a tool still starts only its subagents",
    { subagents: ["b"] },
    { does: { starts: "agent" } },
    { ...remote, does: { starts: "agent" } },
  ],
])("a change of %s, is no change", (_, fields, before, after) => {
  expect(changesBetween(holding(fields, before), holding(fields, after))).toEqual({ gains: [], losses: [] })
})

test("among many routes to a tool, a further one is a gain only if none covers it", () => {
  const others = Object.fromEntries(
    Array.from({ length: 20 }, (_, at) => [`b${at}`, limited(oneOf([at, at + 100]))]),
  )
  const reaching = (more, value) => ({
    reaches: [...Object.keys(others), ...more],
    others: { ...others, c: limited(oneOf([value])) },
  })
  const gains = (value) => lines(compare(reaching([], value), reaching(["c"], value)).gains)
  expect(gains(119)).toEqual([])
  expect(gains(120)).toEqual(['a s.t: through "c", new: held; "x" takes one of 120'])
})

const excepting = (...except) => filed({ except })
const reading = (read, except = [".env", "/key"]) => filed({ read, except })

test.each([
  ["an exception of the whole folder", excepting("secrets/key"), excepting("secrets/**")],
  ["an exception of the folder by name", excepting("secrets/*.pem"), excepting("secrets")],
  ["an exception at any depth", excepting("a/.env"), excepting(".env")],
  ["an exception with a star", excepting(".env", ".env.*"), excepting(".env*")],
  ["an exception above brackets", excepting("app/[id]/key"), excepting("app/[id]")],
  ["a wider exception outside", reading(["/data/**"], ["a.pem"]), reading(["/data/**"], ["*.pem"])],
  ["dropping an outside folder", reading(["**", "/data/**"]), reading(["**"])],
  ["dropping one of two", reading(["../x/**", "/data/**"], [".env"]), reading(["../x/**"], [".env"])],
  ["a smaller outside folder", reading(["../x/**"]), reading(["../x/y/**"])],
  ["files with dots in a name", filed(undefined), filed({ write: ["app/[...slug]/**", "a..b/*"] })],
  ["a folder below brackets", reading(["app/[...slug]/**"]), reading(["app/[...slug]/x/**"])],
  ["fewer files of a kind", reading(["**/*.ts"]), reading(["src/*.test.ts"])],
])("%s is only a loss, and undoing it is a gain", (_, before, after) => {
  expect(lines(compare(before, after).gains)).toEqual([])
  expect(compare(after, before).gains).not.toEqual([])
})

function isPolicyData(data) {
  try {
    return Boolean(defineGrants(data, limiter))
  } catch (error) {
    if (error._tag !== "InvalidPolicyError") throw error
    return false
  }
}

test("whenever other globs let a further path through, there is a gain", () => {
  const part = fc.constantFrom("a", "b", "A", "*", "**", "a*", "?", "[ab]", "**b")
  const glob = fc
    .tuple(fc.constantFrom("", "", "../", "../a/"), fc.array(part, { minLength: 1, maxLength: 3 }))
    .map(([start, parts]) => start + parts.join("/"))
  const below = (starts) =>
    starts.flatMap((start) => ["a", "b", "ab", "[ab]"].map((name) => `${start}/${name}`))
  const top = below([".", ".."])
  const files = [...top, ...below(top), ...below(below(top))]
  const passing = (spec) => {
    const { a } = compilePolicy(policy(spec))
    return files.filter((x) => a.decide("Read", { file_path: x }).verdict === "allow")
  }
  const pairs = fc.oneof(
    fc.tuple(glob, glob).map((two) => two.map((each) => paths([each]))),
    fc.tuple(glob, glob).map((two) => two.map((each) => paths(["**", "../**"], { except: [each] }))),
    fc.tuple(glob, glob).map(([now, not]) => ["../**", now].map((each) => paths([each], { except: [not] }))),
  )
  let proved = 0
  const property = fc.property(pairs, (limits) => {
    const [before, after] = limits.map(({ paths, except }) => ({
      role: ["Read"],
      files: { read: paths, except },
    }))
    if (compare(before, after).gains.length > 0) return
    proved++
    expect(passing(before)).toEqual(expect.arrayContaining(passing(after)))
  })
  fc.assert(property, { seed: 7, numRuns: 600 })
  expect(proved).toBeGreaterThan(50)
})

const some = (...items) => fc.subarray(items)
const maybe = (value) => fc.option(value, { nil: undefined, freq: 3 })
const globs = some("**", "a/**", "a/b/**", "a/*.md", "../x/**")
const IDS = ["Read", "s.t"]
const level = fc.record(
  { enabled: some(...IDS), disabled: some("s.t"), includeDefaults: fc.boolean(), requiredApps: some("A") },
  { requiredKeys: [] },
)
const FIELDS = {
  role: some(...IDS),
  mayEnable: some(...IDS),
  confirm: some(...IDS),
  files: maybe(fc.record({ read: globs, except: some("a/b", "*.md") }, { requiredKeys: [] })),
  limits: maybe(
    fc
      .oneof(
        some("git", "git log", "ls").map(commands),
        some("a.b", "*.a.b", "x.a.b", "*.x.a.b").map(domains),
        globs.map((each) => paths(each)),
        some("ls", "a/b/c").map(oneOf),
      )
      .map((x) => ({ "s.t": { x } })),
  ),
  levels: fc.array(level, { maxLength: 1 }),
  server: fc.record(
    { app: fc.constantFrom("A", "B"), aliases: fc.constant({ v: "t" }) },
    { requiredKeys: [] },
  ),
}
const edit = fc.oneof(...Object.entries(FIELDS).map(([key, value]) => fc.record({ [key]: value })))
const VALUES = ["git log", "git push", "ls", "a/b/c", "a/c.md", "a/c", "c", "../x/c"].concat(
  ["a.b", "x.a.b", "y.a.b", "y.x.a.b"].map((host) => `https://${host}/`),
)
const SITUATIONS = [{}, { includeDefaults: true }, { includeDefaults: false }, { enabled: IDS }].flatMap(
  (each) =>
    [[], ["A"], ["B"]].map((apps) => ({
      levels: [each],
      connections: apps.map((app) => ({ app, status: "active" })),
    })),
)

/** How freely each call runs in each session: 0 is denied, 2 is allowed. */
function verdicts(spec) {
  const { a } = compilePolicy(policy(spec))
  return SITUATIONS.flatMap((situation) => {
    let session = a.narrow({ allowedTools: [] })
    try {
      session = openSession(a, situation)
    } catch (error) {
      expect(error._tag).toBe("MissingAppsError")
    }
    return ["Read", "s.t", "s.v"].flatMap((tool) =>
      VALUES.map((x) =>
        ["deny", "confirm", "allow"].indexOf(session.decide(tool, { x, file_path: x }).verdict),
      ),
    )
  })
}

test("whenever the grants let more through than before, there is a gain", () => {
  let widened = 0
  const property = fc.property(fc.record(FIELDS), edit, (before, change) => {
    const after = { ...before, ...change }
    const [old, now] = [verdicts(before), verdicts(after)]
    expect(compare(after, after)).toEqual({ gains: [], losses: [] })
    if (!now.some((verdict, at) => verdict > old[at])) return
    widened++
    expect(compare(before, after).gains).not.toEqual([])
  })
  fc.assert(property, { seed: 7, numRuns: 500 })
  expect(widened).toBeGreaterThan(50)
})

test("damaged data is either refused or compared without a fault", () => {
  const whole = dataOf(
    team(
      { ...limited(paths(["a/**"])), subagents: ["b"], server: { app: "A", aliases: { v: "t" } } },
      { ...filed({ except: ["a"] }), mayEnable: ["s.u"], reaches: ["a"], confirm: ["Edit"] },
    ),
  )
  const places = (value, path) =>
    typeof value === "object"
      ? [path, ...Object.entries(value).flatMap(([key, inner]) => places(inner, [...path, key]))]
      : [path]
  const targets = places(whole, []).filter((path) => path.length > 0 && !(path[1] === "0" && path.length > 3))
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(
      "b",
      "constructor",
      ["nobody"],
      { sameAs: "b" },
      { sameAs: "constructor" },
      { v: "w" },
      {},
    ),
  )
  const outcomes = new Set()
  const property = fc.property(fc.constantFrom(...targets), junk, (path, value) => {
    const data = structuredClone(whole)
    path.slice(0, -1).reduce((outer, key) => outer[key], data)[path.at(-1)] = value
    outcomes.add(isPolicyData(data))
    if (isPolicyData(data)) changesBetween(compiled(data), compiled(whole))
  })
  fc.assert(property, { seed: 7, numRuns: 3000 })
  expect(outcomes.size).toBe(2)
})
