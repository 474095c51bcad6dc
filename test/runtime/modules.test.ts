import { readFileSync } from "node:fs"
import { join } from "node:path"
import { EdgeRuntime } from "edge-runtime"
import { build } from "esbuild"
import { createJiti } from "jiti"
import { limiter } from "toolcrib/limits"
import { defineGrants } from "toolcrib/runtime"
import { describe, expect, test } from "vitest"
import { thrown } from "../support/grants.js"
import { cleanEnv, exec, project, REPOSITORY } from "../support/project.js"

const data = (agent = {}, source = {}, top = {}) => ({
  version: 2,
  sources: [{ tools: { t: "t" }, ...source }],
  agents: { a: { tools: ["t"], ...agent } },
  ...top,
})

test.each([
  [data({ quota: {} }), 'unknown key "quota" in the generated policy at agents.a'],
  [data({ files: { hide: [] } }), 'unknown key "hide"'],
  [data({ limits: { t: { x: { prefix: {} } } } }), "agents.a.limits.t.x"],
  [data({ limits: { t: { x: { oneOf: [1], unless: 2 } } } }), 'unknown key "unless"'],
  [data({}, { does: { t: { deletes: ["x"] } } }), 'unknown key "deletes"'],
  [data({ limits: { "t*": { x: { oneOf: [1] } } } }), 'unknown tool "t*"'],
  [data({ confirm: ["u"] }), 'unknown tool "u"'],
  [data({}, { remote: true }), 'unknown key "remote"'],
  [data({}, {}, { rules: [] }), 'unknown key "rules"'],
  [data({}, {}, { version: 3 }), "expected version 2"],
])("data %# from a later release is refused", (later, text) => {
  expect(defineGrants(data(), limiter).a.can("t")).toBe(true)
  expect(thrown(() => defineGrants(later, limiter))).toMatchObject({
    _tag: "InvalidPolicyError",
    message: expect.stringContaining(text),
  })
})

test("data whose restriction is not imported is refused", () => {
  expect(thrown(() => defineGrants(data({ files: {} }))).message).toContain('unknown key "files"')
})

test("a module with oneOf and range, a session and a guard run in an edge runtime", async () => {
  const user = project({
    "toolcrib.config.ts": `import { definePolicy, fromContext, oneOf, range, registry, toolset } from "toolcrib"
      const tools = registry([toolset(["t"])])
      const limits = { t: { x: oneOf(fromContext("x")), n: range({ max: 1 }) } }
      export default definePolicy({ registry: tools, context: { x: "string" }, agents: { a: { role: tools.all, limits } } })`,
    "worker.ts": `import { openSession } from "toolcrib/hierarchy"
      import { guard } from "toolcrib/runtime"
      import { agents } from "./generated/agents.js"
      const g = guard(openSession(agents.a, { levels: [{}], context: { x: "a" } }), { onDecision() {} })
      globalThis.verdictOf = async (x, n) => (await g.admit({ tool: "t", input: { x, n } })).verdict`,
  })
  await user.toolcrib(["generate"])
  const entryPoints = [join(user.root, "worker.ts")]
  const { outputFiles, metafile } = await build({
    metafile: true,
    entryPoints,
    bundle: true,
    write: false,
    external: ["node:*"],
    logLevel: "error",
  })
  expect(Object.values(metafile.outputs)[0].imports).toEqual([])
  const edge = new EdgeRuntime({ initialCode: outputFiles[0].text })
  const verdicts = 'Promise.all([verdictOf("a", 1), verdictOf("b", 1), verdictOf("a", 2)]).then(String)'
  expect(await edge.evaluate(verdicts)).toBe("allow,deny,deny")
})

describe("a module of format 1", () => {
  const fixture = (name) => readFileSync(join(REPOSITORY, "test/fixtures/format-1", name), "utf8")
  const stored = () =>
    project({ "toolcrib.config.ts": fixture("config.txt"), "generated/agents.ts": fixture("agents.txt") })

  test("opens with its files, limits, subagents and approvals", async () => {
    const { root } = stored()
    const { lead, worker } = (await createJiti(root).import(join(root, "generated/agents.ts"))).agents
    const code = (grant, tool, input) => grant.decide(tool, input, { cwd: root }).code
    expect(
      [
        code(lead, "Agent", { subagent_type: "worker" }),
        code(lead, "Agent", { subagent_type: "lead" }),
        code(lead, "WebFetch", { url: "https://example.com" }),
        code(lead, "WebFetch", { url: "https://example.org" }),
        code(worker, "Write", { file_path: "src/a.ts" }),
        code(worker, "Read", { file_path: ".env" }),
        code(worker, "Grep", {}),
        code(worker, "Write", { file_path: "generated/agents.ts" }),
        code(worker, "Bash", { command: "npm test" }),
        code(worker, "Bash", { command: "rm x" }),
      ].join(" "),
    ).toBe("granted subagent needs-approval limit granted files granted protected granted limit")
  })

  test("is stale to check, and to diff only its shell has changed, which now has a sandbox", async () => {
    const user = stored()
    const git = (...args) =>
      exec("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
        cwd: user.root,
        env: cleanEnv(user.root),
      })
    for (const args of [["init"], ["add", "generated"], ["commit", "-m", "First"]]) await git(...args)
    expect(await user.toolcrib(["diff"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/limit added: in a sandbox.*0 gains and 2 losses/s),
    })
    expect(await user.toolcrib(["check"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Run toolcrib generate"),
    })
  })
})
