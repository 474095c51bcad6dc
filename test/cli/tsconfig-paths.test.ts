import { expect, test } from "vitest"
import { project } from "../support/project.js"

const files = (specifier) => ({
  "tsconfig.json": '{ "extends": "./config/base", /* a comment */ }',
  "config/base.json": '{ "compilerOptions": { "paths": { "@/*": ["../src/*"] } } }',
  "src/tools.ts": 'export const own = { ping: { type: "object" } } as const',
  "src/index.ts": `export * from "${specifier}/tools.js"`,
  "toolcrib.config.ts": `import { claudeCode, definePolicy, registry, toolset } from "toolcrib"
import { own } from "./src/index.js"
const tools = registry([claudeCode, toolset(own)])
export default definePolicy({ registry: tools, agents: { a: { role: tools.role(["ping", "Write"]) } } })`,
})

test("a config imports through paths, and both those files and the tsconfig are protected", async () => {
  const user = project(files("@"))
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
  for (const file of ["src/tools.ts", "tsconfig.json", "config/base.json"])
    expect(user.read("generated/agents.ts")).toContain(`"${file}"`)
})

test("a tsconfig that the config can do without has no say, even if it is broken", async () => {
  const user = project(files("."))
  user.write({ "tsconfig.json": '{ "extends": ["./config/base", "missing"] }' })
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
  expect(user.read("generated/agents.ts")).not.toContain("tsconfig.json")
})
