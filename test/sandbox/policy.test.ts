import { runSync } from "effect/Effect"
import { definePolicy, mcpServer, registry, toolset } from "toolcrib"
import { aiSdkTools } from "toolcrib/ai-sdk"
import { claudeOptions } from "toolcrib/claude"
import { compilePolicy } from "toolcrib/hierarchy"
import { limiter } from "toolcrib/limits"
import { guard } from "toolcrib/runtime"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { compileData } from "../../dist/hierarchy/compile.js"
import { changesBetween, describeChange } from "../../dist/review/diff.js"
import { CompiledPolicy } from "../../dist/runtime/all.js"
import { grantOf, thrown, tools } from "../support/grants.js"
import { project, typeCheck } from "../support/project.js"

const call = { tool: "Bash", input: { command: "ls" } }

function soleGrant(sources, fields) {
  const own = registry(sources)
  return compilePolicy(definePolicy({ registry: own, agents: { a: { role: own.all, ...fields } } })).a
}

test.each([
  [["Bash"], { sandbox: "none" }, 'an object or "external"'],
  [["Bash"], { sandbox: { read: [] } }, '"read"'],
  [["Bash"], { sandbox: { env: ["AWS_*"] } }, "the name of a variable"],
  [["Bash"], { sandbox: { domains: ["https://example.com"] } }, "a host such as"],
  [["Bash"], { sandbox: { domains: ["*"] } }, "a host such as"],
  [["Bash"], { sandbox: { write: ["~/.cache"] } }, "a glob such as"],
  [["Read"], { sandbox: {} }, "sandbox binds no tool"],
  [["Bash", "PowerShell"], { sandbox: {} }, "PowerShell cannot be kept in the sandbox"],
  [["Bash", "PowerShell"], { files: {} }, "PowerShell gets at any file"],
])("%j with %j is an error", (ids, fields, message) => {
  expect(thrown(() => grantOf(ids, fields)).message).toContain(message)
})

test("a tool that seems to run commands must say so", () => {
  const sources = [toolset({ run: { does: { shell: "line" } }, exec: { args: ["command"] } })]
  expect(thrown(() => soleGrant(sources, { sandbox: {} })).message).toContain(
    '{ exec: { shell: "command" } }',
  )
})

test("a call is refused if the tool would do part of it outside the sandbox", () => {
  const grant = soleGrant([toolset({ run: { does: { shell: "line" } } })], { sandbox: {} })
  const codeOf = (input) => grant.decide("run", input).code
  expect([{ line: "ls" }, { line: ["ls", "pwd"], env: null }].map(codeOf)).toEqual(["granted", "granted"])
  for (const input of [
    {},
    { line: 1 },
    { line: "a\0b" },
    { line: "ls", env: {} },
    { line: "ls", args: ["x"] },
  ])
    expect(codeOf(input), JSON.stringify(input)).toBe("sandbox")
})

describe("on a machine with no bubblewrap", () => {
  function withoutBubblewrap() {
    vi.stubEnv("PATH", project({ bwrap: "one that an agent wrote does not count" }).root)
    onTestFinished(() => vi.unstubAllEnvs())
  }
  const grant = grantOf(["Bash"], { files: { write: ["src/**"] } })
  const advice =
    process.platform === "linux" ? /apt install bubblewrap.*"external"/ : /needs Linux.*"external"/

  test("a grant still decides, an adapter says what to install, and the guard refuses", async () => {
    withoutBubblewrap()
    expect(grant.decide(call.tool, call.input).verdict).toBe("allow")
    for (const adapt of [() => claudeOptions(grant), () => aiSdkTools(grant, { tools: {} })])
      expect(thrown(adapt)).toMatchObject({
        _tag: "UnenforceableError",
        field: "sandbox",
        message: expect.stringMatching(advice),
      })
    expect(await guard(grant).admit(call)).toMatchObject({
      verdict: "deny",
      code: "sandbox",
      reason: expect.stringMatching(advice),
    })
  })

  test('"external" leaves commands as they are, and files still binds the other tools', async () => {
    withoutBubblewrap()
    const external = grantOf(["Bash", "Read"], { files: { except: [".env"] }, sandbox: "external" })
    expect(claudeOptions(external).settings.env.CLAUDE_CODE_SHELL_PREFIX).toBeUndefined()
    expect(await guard(external).admit(call)).toEqual({
      verdict: "allow",
      code: "granted",
      reason: expect.any(String),
    })
    expect(external.decide("Read", { file_path: ".env" }).code).toBe("files")
  })
})

test("Claude refuses a server's shell, which no gate covers", () => {
  const grant = soleGrant([mcpServer("s", { run: { does: { shell: "line" } } })], { sandbox: {} })
  expect(() => claudeOptions(grant)).toThrow('any hook could take the sandbox off a call of "s.run"')
})

describe("diff", () => {
  const compiled = (role, fields) =>
    new CompiledPolicy(
      runSync(
        compileData(definePolicy({ registry: tools, agents: { a: { role: tools.role(role), ...fields } } })),
      ),
      limiter,
    )
  const files = { write: ["src/**"], except: [".env"] }

  test.each([
    ["Bash", { files }, { files, sandbox: "external" }, "limit dropped: in a sandbox"],
    ["Bash", { sandbox: {} }, {}, "limit dropped: in a sandbox"],
    ["Bash", { files }, { files, sandbox: { write: ["out"] } }, 'sandbox.write now allows "out"'],
    ["Bash", { files }, { files, sandbox: { write: [".claude"] } }, 'may now write ".claude"'],
    [
      "Bash",
      { sandbox: { domains: ["a.example.com"] } },
      { sandbox: { domains: ["*.example.com"] } },
      'sandbox.domains now allows "*.example.com"',
    ],
    ["Bash", { files }, { files, sandbox: { env: ["TOKEN"] } }, 'sandbox.env now allows "TOKEN"'],
    ["Bash", { files }, { files: { ...files, write: ["**"] } }, 'writing in the sandbox now allows "**"'],
    [
      "Bash",
      { files },
      { files: { write: files.write } },
      'reading in the sandbox no longer excepts "**/.env"',
    ],
    [
      "linear.createIssue",
      { sandbox: {} },
      { sandbox: "external" },
      "the proxy starts its servers with no sandbox",
    ],
    [
      "linear.createIssue",
      { sandbox: {} },
      { sandbox: { env: ["A"] } },
      'for its servers, sandbox.env now allows "A"',
    ],
    [
      "linear.createIssue",
      { sandbox: {} },
      { sandbox: { write: ["/a"] } },
      'for its servers, sandbox.write now allows "/a"',
    ],
  ])("for %s, %j to %j is a gain, and the way back is none", (tool, narrow, wide, gain) => {
    const [before, after] = [compiled([tool], narrow), compiled([tool], wide)]
    expect(changesBetween(before, after).gains.map(describeChange)).toContainEqual(
      expect.stringContaining(gain),
    )
    expect(changesBetween(after, before).gains).toEqual([])
  })
})

const config = (agents) => `import { claudeCode, definePolicy, mcpServer, registry } from "toolcrib"
const tools = registry([claudeCode, mcpServer("s", { t: { does: {} } })])
const role = tools.role(["Bash", "s.t"])
export default definePolicy({ registry: tools, agents: { ${agents} } })`

test("show and explain describe each sandbox, and mark each shell that has none", async () => {
  const user = project({
    "toolcrib.config.ts": config(`free: { role }, boxed: { role, sandbox: "external" },
      held: { role, files: { write: ["src/**"] }, sandbox: { write: [".git"], domains: ["example.com"], env: ["CI"] } }`),
  })
  const said = async (...args) => (await user.toolcrib(args)).stdout.replace(/\s+/g, " ")
  const sandbox = 'in a sandbox that reads "**"; writes "src/**" and ".git"; reaches "example.com"; sees "CI"'
  expect(await said("show")).toContain("Unconfined shells - boxed: Bash - free: Bash ")
  expect(await said("show", "held")).toContain(`Bash: ${sandbox}`)
  expect(await said("show", "boxed")).toContain('Bash: unconfined shell: with sandbox: "external"')
  expect(await said("show", "--format", "html")).toContain("<td>unconfined shell")
  expect(await said("explain", "held", "Bash")).toContain(sandbox)
  expect(await said("explain", "held", "s.t")).toContain(`the proxy starts its servers ${sandbox}`)
  expect(await said("explain", "free", "Bash")).toContain("unconfined shell")
})

test("tsc takes both forms, and finds a wrong key", async () => {
  const user = project({
    "good.ts": config('a: { role, sandbox: "external" }, b: { role, sandbox: { env: ["CI"] } }'),
    "bad.ts": config('a: { role, sandbox: { env: [], domain: ["example.com"] } }'),
  })
  const { stdout } = await typeCheck(user, ["good.ts", "bad.ts"])
  expect(stdout).toMatch(/^bad\.ts.*domain/s)
  expect(stdout).not.toContain("good.ts")
})
