import { claudeCode, commands, definePolicy, domains, mcpServer, oneOf, paths, registry } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { coordinator, reviewer, willow } from "toolcrib/presets"
import { describe, expect, test } from "vitest"
import { agents } from "../../generated/agents.js"
import policy from "../../toolcrib.config.js"
import { grantOf, grantsOf, thrown, tools } from "../support/grants.js"

const none = tools.role([])
const shell = tools.role(["Bash"])
const agent = (fields) => ({ agents: { a: { role: reviewer, ...fields } } })
const limit = (value) => agent({ limits: { "github.createIssue": { owner: value } } })
const define = (parts) => () => definePolicy({ registry: tools, ...agent(), ...parts })

test.each([
  [{ rule: [] }, 'unknown key "rule" in the policy\n  Did you mean "rules"?'],
  [{ registry: [claudeCode] }, "expected a registry"],
  [{ agents: [] }, "expected an object"],
  [agent({ mayEnabel: none }), 'unknown key "mayEnabel" in agent "a"\n  Did you mean "mayEnable"?'],
  [agent({ role: ["Read"] }), "expected a role"],
  [agent({ role: undefined }), "expected a role"],
  [agent({ role: registry([mcpServer("other", ["x"])]).all }), 'unknown tool "other.x" in agent "a"'],
  [agent({ confirm: registry([mcpServer("other", ["x"])]).all }), 'unknown tool "other.x"'],
  [agent({ subagents: ["b"] }), 'unknown agent "b" in agent "a"'],
  [agent({ reaches: ["toString"] }), 'unknown agent "toString"'],
  [
    { registry: registry([willow]), ...agent({ role: none, subagents: ["a"] }) },
    "subagents need a tool that starts them",
  ],
  [agent({ files: { excpt: [] } }), 'Did you mean "except"?'],
  [agent({ files: { read: ["!a"] } }), "expected a glob"],
  [agent({ files: {}, role: tools.role(["SendUserFile"]) }), "SendUserFile gets at any file"],
  [agent({ agentFile: "a.md", confirm: none }), "confirm cannot stand beside agentFile"],
  [agent({ limits: { Bsh: {} } }), 'Did you mean "Bash"?'],
  [agent({ limits: { Bash: { comand: commands([]) } } }), 'Did you mean "command"?'],
  [agent({ limits: { PowerShell: { command: commands([]) } } }), "bash syntax only"],
  [agent({ limits: { Bash: { command: paths(["scripts/*"]) } } }), "only commands() or oneOf()"],
  [agent({ files: { except: ["*.@(pem|key)"] } }), "expected a glob"],
  [agent({ files: {}, role: tools.role(["EnterWorktree"]) }), "EnterWorktree gets at any file"],
  [agent({ files: { except: ["[!a]*.pem"] } }), "expected an exception with no"],
  [limit(["acme"]), "expected commands(), paths(), domains(), oneOf(), range()"],
  [limit(commands(["git:*"])), "expected plain words"],
  [limit(commands(["*"])), "expected plain words"],
  [limit(commands(["git * main"])), "expected plain words"],
  [agent({ limits: { Grep: { path: paths(["src/**"]) } } }), "Use files"],
  [agent({ limits: { Glob: { pattern: paths(["src/**"]) } } }), "Use files"],
  [agent({ limits: { Glob: { path: oneOf(["src"]) } } }), "Use files"],
  [limit(commands([" "])), "expected plain words"],
  [limit(domains(["https://example.com"])), "expected a host"],
  [limit(domains(["*"])), "expected a host"],
  [limit(oneOf([{}])), "expected a string, a number or a boolean"],
  [limit(paths(["a"], { exept: [] })), 'Did you mean "except"?'],
  [
    { levels: [{ name: "org", disable: [] }] },
    'unknown key "disable" in level "org"\n  Did you mean "disabled"?',
  ],
  [{ levels: [null, { disabled: ["Task"] }] }, '"Task" is another name for "Agent" in level 2'],
  [{ levels: [{ includeDefaults: "no" }] }, "expected true or false"],
  [{ rules: [{ never: shell, becuase: "" }] }, 'Did you mean "because"?'],
  [{ rules: [{ never: shell, for: ["b"] }] }, 'unknown agent "b" in rule 1'],
  [{ rules: [{ never: shell, for: [] }] }, "nobody is bound"],
  [{ rules: [{ never: none }] }, "nothing is forbidden"],
  [{ rules: [{ neverTogether: [shell, none] }] }, "nothing is forbidden"],
  [{ rules: [{ neverTogether: [shell] }] }, "two roles or more"],
  [{ rules: [{}] }, "one of never, only, neverTogether, atMost"],
  [{ rules: [{ never: shell, only: shell }] }, "one of never, only, neverTogether, atMost"],
  [{ rules: [{ only: ["Read"] }] }, "expected a role"],
])("wrong policy %# is refused, with its place and cause", (parts, text) => {
  expect(thrown(define(parts)).message).toContain(text)
})

test("every problem is told at once", () => {
  const error = thrown(define({ ...agent({ rol: none, reaches: ["b"] }), levels: [{ only: ["Bsh"] }] }))
  expect(error._tag).toBe("InvalidPolicyError")
  expect(error.problems.map((problem) => problem.value)).toEqual(["rol", "b", "Bsh"])
})

test("a policy that is checked again comes out the same", () => {
  const files = {
    read: ["**", "/data/**", "../out/**"],
    except: ["./a", "/b", "c", "/data/d", "*.{pem,key}"],
  }
  const limits = {
    Bash: { command: oneOf(["npm test"]) },
    Monitor: { command: commands(["git diff HEAD~1"]) },
  }
  const once = define(agent({ role: shell.union(reviewer), files, limits }))()
  expect(definePolicy(once).agents).toEqual(once.agents)
})

describe("rules", () => {
  const chain = {
    front: { role: tools.role(["WebFetch"]), reaches: ["lead"] },
    lead: { role: reviewer, subagents: ["worker"] },
    worker: { role: none, mayEnable: shell, reaches: ["lead"] },
  }
  const broken = (rule) => thrown(define({ agents: chain, rules: [rule] })).message

  test("never follows subagents and reaches, through a cycle, and prints the way", () => {
    expect(broken({ never: shell, for: ["front"], because: "it reads the web" })).toBe(
      'agent "front" breaks a never rule: front -> lead -> worker holds Bash\n  Because it reads the web',
    )
    expect(broken({ never: shell }).split("\n")).toHaveLength(3)
  })

  test("a direct rule looks at the agent's own ceiling, where subagents put Agent", () => {
    expect(broken({ never: shell, direct: true })).toBe(
      'agent "worker" breaks a never rule: worker holds Bash',
    )
    expect(broken({ never: tools.tagged("delegate"), direct: true })).toContain("lead holds Agent")
  })

  test("neverTogether is broken only by an agent that gets to all of the roles", () => {
    expect(broken({ neverTogether: [reviewer, tools.tagged("network"), shell] })).toBe(
      'agent "front" breaks a neverTogether rule: front -> lead holds Glob, Grep, Read, and front holds WebFetch, and front -> lead -> worker holds Bash',
    )
  })

  test("only is broken by any tool outside its role, in the ceiling or in reach", () => {
    const allowed = tools.all.difference(shell)
    expect(broken({ only: allowed, for: ["front"] })).toBe(
      'agent "front" breaks an only rule: front -> lead -> worker holds Bash',
    )
    expect(broken({ only: allowed, direct: true })).toBe(
      'agent "worker" breaks an only rule: worker holds Bash',
    )
    expect(define({ ...agent({ mayEnable: shell }), rules: [{ only: none }] })).toThrow("a holds Bash")
    expect(define({ ...agent({ mayEnable: shell }), rules: [{ only: tools.all }] })).not.toThrow()
  })

  test("readOnly keeps out a tool that has no tag at all", () => {
    const fs = mcpServer("fs", { read_file: { tags: ["readOnlyHint"] }, write_file: {} })
    const own = registry([claudeCode, fs])
    expect(own.readOnly.tools).toEqual(["Glob", "Grep", "Read", "fs.read_file"])
    const agents = { a: { role: own.server("fs") } }
    expect(() => definePolicy({ registry: own, agents, rules: [{ only: own.readOnly }] })).toThrow(
      "a holds fs.write_file",
    )
  })

  test("a level that denies the tool does not excuse a ceiling", () => {
    expect(
      define({ ...agent({ mayEnable: shell }), levels: [{ disabled: ["Bash"] }], rules: [{ never: shell }] }),
    ).toThrow("a holds Bash")
  })

  test("compilePolicy checks a policy that was put together by hand", () => {
    expect(() =>
      compilePolicy({ ...policy, agents: { ...policy.agents, search: { role: tools.tagged("vcs") } } }),
    ).toThrow("chat -> search holds willow.commit")
  })
})

describe("grants", () => {
  test("the generated grants are those of the policy", () => {
    expect(JSON.stringify(compilePolicy(policy))).toBe(JSON.stringify(agents))
  })

  test("a tenth willow tool reaches no agent", () => {
    const grown = registry([claudeCode, willow, mcpServer("willow", ["rebase"]), coordinator])
    for (const grant of Object.values(compilePolicy({ ...policy, registry: grown }))) {
      expect(grant.allowed).toEqual(agents[grant.name].allowed)
      expect(grant.disallowed).toContain("mcp__willow__rebase")
    }
  })

  test("allowed and disallowed split the registry, sorted and frozen", () => {
    const { allowed, disallowed } = agents.search
    expect(allowed).toEqual(["mcp__willow__get_context", "mcp__willow__search_nodes"])
    expect(new Set([...allowed, ...disallowed]).size).toBe(policy.registry.all.size)
    expect(disallowed).toEqual(disallowed.toSorted())
    expect([agents, agents.search, allowed, disallowed, agents.search.tools].every(Object.isFrozen)).toBe(
      true,
    )
  })

  test("can takes an id, a spelling or an alias, and nothing else", () => {
    const grant = grantOf(["Agent", "github.createIssue"])
    const held = [
      "Agent",
      "Task",
      "github.createIssue",
      "mcp__github__createIssue",
      "github.openIssue",
      "mcp__github__openIssue",
    ]
    const others = [
      "Read",
      "agent",
      "createIssue",
      "github.*",
      "mcp__github",
      "",
      "__proto__",
      "constructor",
      ["Agent"],
      undefined,
    ]
    expect([...held, ...others].filter((name) => grant.can(name))).toEqual(held)
    expect([...held, ...others].filter((name) => grant.decide(name, {}).verdict === "allow")).toEqual(held)
  })

  test("a refusal says what is allowed instead", () => {
    expect(agents.reviewer.decide("Edit", {}).reason).toContain("It may use Glob, Grep, Read.")
  })

  test("narrow only takes away", () => {
    const grant = grantOf(["Read", "Grep", "willow.commit"], { mayEnable: shell })
    expect(grant.narrow({}).tools).toEqual(grant.tools)
    expect(grant.narrow({ allowedTools: [] }).tools).toEqual([])
    expect(grant.narrow({ allowedTools: ["MultiEdit"] }).tools).toEqual([])
    expect(
      grant.narrow({ allowedTools: ["Read", "Grep", "Bash", "Write"], disallowedTools: ["Grep"] }).tools,
    ).toEqual(["Read"])
    expect(
      grant.narrow({ disallowedTools: ["mcp__willow__*"] }).narrow({ allowedTools: ["willow.commit"] }).tools,
    ).toEqual([])
  })

  test.each([
    [{ disallowedTools: ["Raed"] }, "UnknownToolError"],
    [{ disalowedTools: ["Read"] }, "InvalidToolConfigError"],
    [{ allowedTools: "Read" }, "InvalidToolConfigError"],
    [Promise.resolve({}), "InvalidToolConfigError"],
  ])("narrow refuses %j", (narrowing, _tag) => {
    expect(thrown(() => agents.reviewer.narrow(narrowing))).toMatchObject({ _tag })
  })

  test("subagents close their cycle, and narrow binds them all", () => {
    const { a } = grantsOf({ a: { role: none, subagents: ["b"] }, b: { role: shell, subagents: ["a"] } })
    const narrowed = a.narrow({ disallowedTools: ["Bash"] })
    expect([a.subagents.b.tools, narrowed.subagents.b.tools]).toEqual([["Agent", "Bash"], ["Agent"]])
    expect(narrowed.subagents.b.subagents.a).toBe(narrowed)
  })
})
