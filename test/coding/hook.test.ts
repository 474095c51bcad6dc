import { spawnSync } from "node:child_process"
import { existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { Gate } from "../../dist/hosts/coding/gate.js"
import { cleanEnv, project, REPOSITORY } from "../support/project.js"

const config = (top = 'main: "lead", hosts: ["opencode"],') => `
import { claudeCode, commands, definePolicy, registry } from "toolcrib"
const tools = registry([claudeCode])
export default definePolicy({
  registry: tools, ${top}
  agents: {
    lead: { role: tools.role(["Read", "Write", "Grep", "Bash", "WebFetch", "WebSearch"]), confirm: tools.role(["WebSearch"]),
      files: { write: ["src/**"], except: [".env"] } },
    tester: { role: tools.role(["Bash", "WebFetch"]), limits: { Bash: { command: commands(["npm test"]) } } },
  },
  rules: [{ atMost: 1, of: tools.role(["WebFetch"]) }],
})`

async function generated(top) {
  const user = project({ "toolcrib.config.ts": config(top), "src/a.ts": "" })
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
  const admit = (calls, more) =>
    new Gate(join(user.root, ".toolcrib")).admit({
      session: "s/1",
      agent: "lead",
      cwd: user.root,
      canAsk: true,
      calls: calls.map(([tool, input = {}]) => ({ tool, input })),
      ...more,
    })
  const logged = () =>
    user
      .read(".toolcrib/decisions.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
  return { user, admit, logged }
}

const write = (file_path) => ["Write", { file_path }]

describe("the gate", () => {
  test("lets a bounded call run unasked, leaves an unbounded one to the person, and logs each", async () => {
    const { admit, logged } = await generated()
    const attempts = [
      [[write("src/b.ts")]],
      [[["WebFetch"]]],
      [[["WebFetch"]]],
      [[["WebFetch"]], { session: "s2" }],
      [[["WebSearch"]]],
      [[["WebSearch"]], { canAsk: false }],
      [[["Edit"]]],
    ]
    const verdicts = []
    for (const attempt of attempts) verdicts.push((await admit(...attempt)).verdict)
    expect(verdicts).toEqual(["allow", "pass", "deny", "pass", "confirm", "deny", "deny"])
    expect(logged().map(({ code }) => code)).toEqual([
      "granted",
      "granted",
      "budget",
      "granted",
      "needs-approval",
      "not-approved",
      "not-granted",
    ])
  })

  test("refuses a call of several parts, or of none, as a whole", async () => {
    const { admit, logged } = await generated()
    expect((await admit([write("src/b.ts"), write("README.md")])).verdict).toBe("deny")
    expect(logged()).toHaveLength(1)
    expect((await admit([])).verdict).toBe("deny")
  })

  test("reads a relative path from the host's folder, and globs from the project's", async () => {
    const { user, admit } = await generated()
    const verdictIn = async (folder, call) => (await admit([call], { cwd: join(user.root, folder) })).verdict
    expect([
      await verdictIn("src", write("b.ts")),
      await verdictIn("docs", write("src/b.ts")),
      await verdictIn("src", write("~/b")),
      await verdictIn("..", ["Grep"]),
    ]).toEqual(["allow", "deny", "deny", "deny"])
  })

  test("puts a command in its agent's sandbox, and binds a child by every agent that may have started it", async () => {
    const { admit } = await generated()
    const bash = (command) => [["Bash", { command }]]
    expect((await admit(bash("ls -l"))).changes.command).toMatch(
      /\.toolcrib\/hook\.cjs sandbox \d+ lead 'ls -l'$/,
    )
    expect(await admit(bash("npm test"), { agent: "tester" })).not.toHaveProperty("changes")
    expect((await admit(bash("ls -l"), { alsoBoundBy: ["tester"] })).verdict).toBe("deny")
  })

  test("passes everything while the policy only observes", async () => {
    const { admit, logged } = await generated('main: "lead", hosts: ["opencode"], mode: "observe",')
    expect(await admit([["Edit"], ["Bash", { command: "ls" }]])).toEqual({
      verdict: "pass",
      reason: expect.any(String),
    })
    expect(logged().map(({ verdict, enforced }) => [verdict, enforced])).toEqual([
      ["deny", false],
      ["allow", false],
    ])
  })
})

test("check covers the hook's files, and generate takes them out with the last host", async () => {
  const { user } = await generated()
  const files = ["hook.cjs", "policy.json", "owned.json"].map((name) => `.toolcrib/${name}`)
  for (const file of files) expect(user.read(file)).not.toContain(user.root)
  user.write(
    Object.fromEntries(files.map((file) => [file, `\uFEFF${user.read(file).replaceAll("\n", "\r\n")}`])),
  )
  expect((await user.toolcrib(["check"])).code).toBe(0)
  for (const file of files.slice(0, 2)) {
    user.write({ [file]: user.read(file).replace(/src|require/, "x") })
    expect(await user.toolcrib(["check"])).toMatchObject({ code: 1, stderr: expect.stringContaining(file) })
  }
  user.write({ "toolcrib.config.ts": config("") })
  await user.toolcrib(["generate"])
  expect(files.filter((file) => existsSync(join(user.root, file)))).toEqual([])
})

test.each([
  ['main: "led", hosts: ["opencode"],', 'Did you mean "lead"?'],
  ['hosts: ["opencod"],', 'Did you mean "opencode"?'],
  ['main: "lead",', "main holds nothing without hosts"],
])("%s is an error", async (top, message) => {
  expect((await project({ "toolcrib.config.ts": config(top) }).toolcrib(["check"])).stderr).toContain(message)
})

describe("a hook blocks, and says what to do, when", () => {
  const run = (user, args, input) =>
    spawnSync(process.execPath, args, { cwd: user.root, env: cleanEnv(user.root), input, encoding: "utf8" })
  const withDialect = (body) => [
    "--input-type=module",
    "-e",
    `import { hookOf } from ${JSON.stringify(join(REPOSITORY, "dist/hosts/coding/command-hook.js"))}
     hookOf(async (input) => { ${body} })(".toolcrib", [])`,
  ]
  const BLOCKED = {
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(/[Rr]un (npm install|toolcrib generate)/),
  }

  test.each([
    ["its input is junk", "return", "{"],
    ["its input is no object", "return", "[]"],
    ["its input is empty", "return", ""],
    ["it throws", "throw new Error('no')", "{}"],
    ["it crashes later", "setTimeout(() => { throw 1 }); await new Promise(() => {})", "{}"],
  ])("%s", async (_, body, input) => {
    expect(run((await generated()).user, withDialect(body), input)).toMatchObject(BLOCKED)
  })

  test("its data or the package is missing", async () => {
    const { user } = await generated()
    expect(run(user, withDialect("return { output: input }"), '{"a":1}')).toMatchObject({
      status: 0,
      stdout: '{"a":1}',
    })
    rmSync(join(user.root, ".toolcrib/policy.json"))
    expect(run(user, withDialect("return"), "{}")).toMatchObject(BLOCKED)
    rmSync(join(user.root, "node_modules/toolcrib"))
    expect(run(user, [".toolcrib/hook.cjs", "opencode"], "{}")).toMatchObject(BLOCKED)
  })
})
