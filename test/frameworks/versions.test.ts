import { cpSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import manifest from "../../package.json"
import { cleanEnv, exec, project, REPOSITORY } from "../support/project.js"

// npm resolves even an optional peer's own peers, such as zod, and fails on a conflict. Yarn and pnpm take a name in
// peerDependenciesMeta alone as an optional peer of any version.
test("no host is a peer that npm would resolve", () => {
  expect(manifest).not.toHaveProperty("peerDependencies")
  expect(Object.keys(manifest.peerDependenciesMeta)).toEqual(
    expect.arrayContaining(["ai", "langchain", "@openai/agents"]),
  )
})

// The package has no exports at all, which is the worst that another version can do to an import.
test.each([
  ["ai-sdk", "aiSdkTools", "ai", "5.0.299", "version 5.0.299 is installed. Install ai 6 or 7."],
  ["ai-sdk", "aiSdkTools", "ai", "8.0.0", "version 8.0.0 is installed."],
  ["langchain", "langchainMiddleware", "langchain", "1.2.39", "version 1.2.39 is installed."],
  ["openai-agents", "openaiAgentsTools", "@openai/agents", "0.11.8", "too old"],
])("toolcrib/%s loads, and %s refuses %s %s", async (entry, adapter, name, version, why) => {
  const { root } = project({
    [`app/node_modules/${name}/package.json`]: JSON.stringify({ version, type: "module", main: "index.js" }),
    [`app/node_modules/${name}/index.js`]: "",
    "app/main.js": `
      import { definePolicy, registry, toolset } from "toolcrib"
      import { compilePolicy } from "toolcrib/hierarchy"
      import { ${adapter} } from "toolcrib/${entry}"
      const tools = registry([toolset(["read"])])
      const { sole } = compilePolicy(definePolicy({ registry: tools, agents: { sole: { role: tools.all } } }))
      try { ${adapter}(sole, {}) } catch (error) { console.log(error._tag, error.message) }`,
  })
  for (const part of ["package.json", "dist"])
    cpSync(join(REPOSITORY, part), join(root, "app/node_modules/toolcrib", part), { recursive: true })
  for (const dependency of Object.keys(manifest.dependencies).filter((name) => !name.startsWith("@")))
    symlinkSync(join(REPOSITORY, "node_modules", dependency), join(root, "node_modules", dependency))
  const { stdout, stderr } = await exec(process.execPath, ["app/main.js"], { cwd: root, env: cleanEnv(root) })
  expect({ stdout, stderr }).toEqual({
    stdout: expect.stringMatching(`^UnenforceableError .*${why}`),
    stderr: "",
  })
})
