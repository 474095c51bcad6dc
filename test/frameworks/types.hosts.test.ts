import { cpSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { project, REPOSITORY, typeCheck } from "../support/project.js"

const COMPILERS = ["typescript", "typescript-6", "typescript-5"]

test.each(COMPILERS)(
  "%s takes requests and tools without a cast, and rejects wrong names",
  { timeout: 180_000 },
  async (compiler) => {
    const files = [join(REPOSITORY, "test/frameworks/typed-usage.ts")]
    const options = {
      skipLibCheck: true,
      types: ["node"],
      typeRoots: [join(REPOSITORY, "node_modules/@types")],
    }
    expect(await typeCheck(project(), files, { compiler, options })).toMatchObject({ code: 0, stdout: "" })
  },
)

test.each(COMPILERS)("%s names an unregistered tool in one line, at 1,000 tools", async (compiler) => {
  const user = project({
    "main.ts": `import type { Tool } from "${join(REPOSITORY, "node_modules/ai/dist/index.js")}"
import { aiSdkTools } from "toolcrib/ai-sdk"
import type { Grant } from "toolcrib/runtime"
declare const grant: Grant<${Array.from({ length: 1000 }, (_, at) => `"tool${at}"`).join(" | ")}>
declare const tool: Tool<{ city: string }, string>
aiSdkTools(grant, { tools: { tool1: tool, wether: tool } })`,
  })
  const { stdout } = await typeCheck(user, ["main.ts"], { compiler, options: { skipLibCheck: true } })
  expect(stdout).toMatch(/^main.ts\(6,1\).{0,120}wether is not in the registry"'.\n$/)
})

test("the same holds with ai 6", { timeout: 180_000 }, async () => {
  const types = (name) => [join(REPOSITORY, "node_modules", name, "dist/index.d.ts")]
  const options = {
    skipLibCheck: true,
    types: ["node"],
    typeRoots: [join(REPOSITORY, "node_modules/@types")],
    paths: {
      ai: types("ai-6"),
      "@ai-sdk/openai": types("ai-sdk-openai-3"),
      // Each alias has its own copy, where a user has one.
      "@ai-sdk/provider-utils": types("ai-6/node_modules/@ai-sdk/provider-utils"),
    },
  }
  const files = [join(REPOSITORY, "test/frameworks/typed-usage.ts")]
  expect(await typeCheck(project(), files, { options })).toMatchObject({ code: 0, stdout: "" })
})

test.each(COMPILERS)("%s checks toolcrib/advertise with no other package installed", async (compiler) => {
  const user = project({ "main.ts": 'export * from "toolcrib/advertise"' })
  const installed = join(user.root, "node_modules/toolcrib")
  rmSync(installed)
  for (const part of ["package.json", "dist/advertise", "dist/runtime"])
    cpSync(join(REPOSITORY, part), join(installed, part), { recursive: true })
  expect(await typeCheck(user, ["main.ts"], { compiler })).toMatchObject({ code: 0, stdout: "" })
})
