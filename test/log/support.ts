import { join } from "node:path"
import { createJiti } from "jiti"
import { guard } from "toolcrib/runtime"
import { fileSink } from "toolcrib/sinks"
import { expect } from "vitest"
import { project } from "../support/project.js"

export const LOG = ".toolcrib/decisions.jsonl"

const IMPORTS = "claudeCode, commands, definePolicy, domains, fromContext, oneOf, openServer, optional, range"

/** `agents` is the code between the braces. */
export const config = (agents, rest = "") => `import { ${IMPORTS}, mcpServer, registry } from "toolcrib"
const shop = mcpServer("shop", {
  refund: { args: ["amount", "tenant"] },
  lookUp: { args: ["tenant", "region", "token"] },
  mail: { args: ["to"] },
}, { aliases: { find: "lookUp" } })
const tools = registry([claudeCode, shop, openServer("tenant_*")])
export default definePolicy({
  registry: tools,
  agents: {
${agents}
  },
  ${rest}
})
`

export const line = (fields = {}) =>
  JSON.stringify({
    version: 1,
    time: "2026-03-01T09:00:00.000Z",
    agent: "dev",
    tool: "Read",
    verdict: "allow",
    code: "granted",
    reason: "",
    enforced: true,
    input: {},
    ...fields,
  })

export const REFUSAL = { verdict: "deny", code: "not-granted" }

/** A project whose log is written by real guards. */
export function logged(agents, rest = "", files = {}) {
  const user = project({ "toolcrib.config.ts": config(agents, rest), ...files })
  let generation = 0
  const self = {
    ...user,
    configure: (next, nextRest = rest) => user.write({ "toolcrib.config.ts": config(next, nextRest) }),
    /** The grants that the config generates now. */
    async grants() {
      expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
      const copy = `grants-${generation++}.ts`
      user.write({ [copy]: user.read("generated/agents.ts") })
      return (await createJiti(user.root).import(join(user.root, copy))).agents
    },
    guard: (grant, options = {}) =>
      guard(grant, { cwd: user.root, onDecision: fileSink(join(user.root, LOG)), ...options }),
    /** Makes each `[tool, input, more]` as the agent `dev`, and gives the verdicts. */
    async call(calls, { open = (grant) => grant, ...options } = {}) {
      const g = self.guard(open((await self.grants()).dev), options)
      const verdicts = []
      for (const [tool, input, more] of calls)
        verdicts.push((await g.admit({ tool, input, ...more })).verdict)
      return verdicts
    },
    async report(...args) {
      const { code, stdout, stderr } = await user.toolcrib(["log", "--format", "json", ...args])
      expect({ code, stderr }).toEqual({ code: 0, stderr: "" })
      return JSON.parse(stdout)
    },
    /** Pastes the suggestions in place of the agents, with `others` beside them. Gives their code. */
    async apply(others = "") {
      const code = (await self.report("--suggest")).suggestions.map((each) => each.code).join("\n")
      self.configure(`${code}\n${others}`)
      return code
    },
  }
  return self
}

export const read = (file_path) => ["Read", { file_path }]
export const write = (file_path) => ["Write", { file_path, content: "" }]
export const bash = (command) => ["Bash", { command }]
export const start = (subagent_type) => ["Agent", { subagent_type }]
