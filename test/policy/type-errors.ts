import { readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { project, REPOSITORY, typeCheck } from "../support/project.js"
import * as typed from "./type-errors-typed.js"

const PRELUDE = `import { claudeCode, commands, definePolicy, mcpServer, oneOf, registry, toolset } from "toolcrib"
import { reviewer, willow } from "toolcrib/presets"
const tools = registry([claudeCode, willow, mcpServer("github", ["createIssue"])])
const vcs = tools.tagged("vcs")
const foreign = registry([toolset(["weather"])]).all
declare const names: string[]
`
const policy = (agents, rest = 'rules: [{ never: vcs, because: "orchestrators commit" }]') =>
  `definePolicy({ registry: tools, agents: { ${agents}, other: { role: reviewer } }, ${rest} })`

// ^ marks where the one error of a line must be.
const WRONG = [
  [
    policy('a: { role: tools.role(["Read", ^"willow.serch_nodes"]) }'),
    `Did you mean '"willow.search_nodes"'`,
  ],
  [
    policy('a: { role: tools.all.difference(tools.role([^"willow.comit"])) }'),
    `Did you mean '"willow.commit"'`,
  ],
  [policy('a: { role: tools.role([^"Task"]) }'), '"Task"'],
  [policy('a: { role: tools.server(^"wilow") }'), '"wilow"'],
  [policy('a: { role: tools.tagged(^"raed") }'), '"raed"'],
  [policy("a: { ^role: foreign }"), "tool 'weather' is not in the registry"],
  [
    policy('a: { ^role: tools.role(["Read", "willow.commit"]) }'),
    "agent 'a' holds 'willow.commit', which a rule forbids: orchestrators commit",
  ],
  [policy('a: { role: reviewer, ^mayEnable: tools.server("willow") }'), "agent 'a' holds 'willow.commit'"],
  [policy('a: { role: reviewer, subagents: [^"othr"] }'), `Did you mean '"other"'`],
  [
    policy('a: { role: reviewer, ^subagents: ["other"] }', 'rules: [{ never: tools.tagged("delegate") }]'),
    "agent 'a' holds 'Agent'",
  ],
  [
    policy(
      'a: { role: reviewer, ^reaches: ["b"] }, b: { role: reviewer, subagents: ["a", "c"] }, c: { role: vcs }',
      'rules: [{ never: vcs, for: ["a"] }]',
    ),
    "agent 'a' reaches 'c', and that holds 'willow.commit'",
  ],
  [policy("a: { role: reviewer, ^mayEnabel: reviewer }"), "unknown key 'mayEnabel'"],
  [policy("a: { role: reviewer, files: { ^excpt: [] } }"), "unknown key 'excpt'"],
  [policy("a: { role: reviewer, sandbox: { ^domain: [] } }"), "unknown key 'domain'"],
  [policy('a: { role: reviewer, ^sandbox: "extern" }'), '"external"'],
  [policy("a: { role: reviewer, limits: { ^Bsh: {} } }"), "unknown tool 'Bsh'"],
  [
    policy("a: { role: reviewer, limits: { Bash: { ^comand: commands([]) } } }"),
    "unknown argument 'comand' of tool 'Bash'",
  ],
  [
    policy("a: { role: reviewer }", 'rules: [{ never: reviewer, for: [^"othr"] }, { never: vcs }]'),
    `Did you mean '"other"'`,
  ],
  [
    policy(
      "a: { role: reviewer, limits: { Bash: { command: oneOf([]) } } }",
      'hosts: ["claude"], ^main: "othr"',
    ),
    `Did you mean '"other"'`,
  ],
  [policy("a: { role: reviewer }", 'rules: [{ never: tools.role([^"Bsh"]) }]'), '"Bsh"'],
  [
    policy('a: { role: reviewer, ^mayEnable: tools.server("github") }', "rules: [{ only: tools.readOnly }]"),
    "agent 'a' holds 'github.createIssue'",
  ],
  [
    policy(
      'a: { role: reviewer, ^reaches: ["b"] }, b: { role: vcs }',
      'rules: [{ only: tools.readOnly, for: ["a"] }]',
    ),
    "agent 'a' reaches 'b', and that holds",
  ],
  [
    policy("a: { role: reviewer }", "rules: [{ ^only: foreign.union(reviewer) }]"),
    "tool 'weather' is not in the registry",
  ],
  [policy("a: { role: reviewer }", "rules: [{ ^never: foreign }]"), "tool 'weather' is not in the registry"],
  [policy("a: { role: reviewer }", 'rules: [{ never: vcs, ^becuase: "" }]'), "unknown key 'becuase'"],
  [
    policy("a: { role: reviewer }", 'levels: [{ disabled: [^"github.createIsue"] }]'),
    `Did you mean '"github.createIssue"'`,
  ],
  [policy("a: { role: reviewer }", "levels: [{ ^disable: [] }]"), "Did you mean to write 'disabled'"],
  ['toolset({ save: { args: ["path"], does: { ^writes: "pth" } } })', '"pth"'],
  ['toolset({ save: { does: { reads: "path", ^write: "path" } } })', "write"],
  ['claudeCode.with({ does: { Read: { ^reads: "path" } } })', '"path"'],
  ["willow.with({ does: { commit: {}, ^comit: {} } })", "comit"],
  [
    `const own = registry([toolset(["go"]).with({ does: { go: { starts: "to" } } })]); definePolicy({ registry: own, agents: { a: { role: own.role([]), ^subagents: ["a"] } }, rules: [{ never: own.all }] })`,
    "agent 'a' holds 'go'",
  ],
  ["toolset(^names)", "Names must be literals"],
  ['mcpServer(^names[0], ["a"])', "Names must be literals"],
  ['willow.with({ tags: { read: [^"comit"] } })', `Did you mean '"commit"'`],
]

const RIGHT = [
  policy('a: { role: reviewer, sandbox: "external" }, b: { role: reviewer, sandbox: { env: ["CI"] } }'),
  policy("a: { role: tools.parse(names), mayEnable: tools.all.difference(vcs), confirm: tools.all }"),
  policy(
    'a: { role: reviewer, reaches: ["b"] }, b: { role: vcs }',
    'rules: [{ never: vcs, for: ["a"], direct: true }]',
  ),
  policy(
    'a: { role: tools.role([]), limits: { "github.createIssue": { any: commands([]) } } }',
    "rules: [{ never: tools.parse(names) }, { neverTogether: [vcs, reviewer] }]",
  ),
  policy(
    "a: { role: vcs }",
    'rules: [{ only: tools.readOnly, for: ["other"] }, { only: tools.parse(names) }]',
  ),
]

const own = (file) => readFileSync(join(REPOSITORY, file), "utf8")
const SETUPS = [
  ['{ "type": "module" }', { module: "nodenext", declaration: true, exactOptionalPropertyTypes: true }],
  ["{}", { module: "nodenext" }],
  ["{}", { module: "preserve" }],
]

async function expectErrors(user, prelude, wrong, right, settings) {
  const lines = [...wrong.map(([code]) => code), ...right]
  user.write({ "policy.ts": prelude + lines.map((line) => line.replace("^", "")).join("\n") })
  const { stdout } = await typeCheck(user, ["policy.ts"], settings)

  const first = prelude.split("\n").length
  const errors = stdout.trim().split(/\n(?! )/)
  const places = wrong.map(([code], at) => `policy.ts(${first + at},${code.indexOf("^") + 1})`)
  const placeOf = (error) => error.split(":")[0]
  expect(errors.filter((error) => !places.includes(placeOf(error)))).toEqual([])
  expect(errors.map(placeOf)).toEqual(places)
  for (const [at, [, text]] of wrong.entries()) expect.soft(errors[at]).toContain(text)
}

export function testTypesWith(compilers) {
  test.each(compilers)("%s puts one error on each mistake, and names the culprit", (compiler) =>
    expectErrors(project(), PRELUDE, WRONG, RIGHT, { compiler }),
  )

  test.each(compilers)(
    "%s holds limits, context and history rules to a framework's tools",
    async (compiler) => {
      const user = project(typed.FILES)
      for (const name of [
        "ai",
        "@ai-sdk",
        "zod",
        "@openai",
        "@langchain",
        "@anthropic-ai",
        "langchain",
        "@types",
      ])
        symlinkSync(join(REPOSITORY, "node_modules", name), join(user.root, "node_modules", name))
      expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
      const options = { skipLibCheck: true, declaration: true }
      await expectErrors(user, typed.PRELUDE, typed.WRONG, typed.RIGHT, { compiler, options })

      // tsc looks at declarations only where there is no other error.
      user.write({ "policy.ts": typed.PRELUDE })
      const { stdout } = await typeCheck(user, ["policy.ts"], { compiler, options })
      // The AI SDK's own types cannot be named through linked packages.
      expect(stdout.replace(/^tools\.ts.*@ai-sdk.*\n/gm, "")).toBe("")
    },
  )

  test.each(compilers.flatMap((compiler) => SETUPS.map((setup) => [compiler, ...setup])))(
    "%s accepts a config and its generated module, with package.json %s and %j",
    async (compiler, manifest, options) => {
      const user = project({
        "package.json": manifest,
        "toolcrib.config.ts": `${own("toolcrib.config.ts")}\nexport const exported = tools\nexport const role = tools.tagged("vcs")`,
        "agents.ts": own("generated/agents.ts"),
      })
      expect(await typeCheck(user, ["toolcrib.config.ts", "agents.ts"], { compiler, options })).toMatchObject(
        {
          code: 0,
          stdout: "",
        },
      )
    },
  )
}
