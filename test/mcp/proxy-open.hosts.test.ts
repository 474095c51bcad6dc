import { expect, test } from "vitest"
import { mcpProject, official, rawProxy } from "./support.js"

test.each([
  ["enforce", false],
  ["observe", true],
])(
  "in mode %s, whether a local server that an openServer stands for gets past files",
  async (mode, writes) => {
    const user = mcpProject({ tenant_fs: official("filesystem", ".") })
    user.write({
      "toolcrib.config.ts": `import { definePolicy, openServer, registry, toolset } from "toolcrib"
const tools = registry([toolset({ save: { does: { writes: "path" } } }), openServer("tenant_*", { args: [] })])
export default definePolicy({ registry: tools, mode: "${mode}", agents: { a: { role: tools.all, files: { write: ["docs/**"] } } } })`,
      "docs/a.md": "",
    })
    const proxy = rawProxy(user, ["a", "tenant_fs"])
    for (const path of ["docs/a.md", "README.md"]) await proxy.call("write_file", { path, content: "mine" })
    expect([user.read("docs/a.md"), user.has("README.md")]).toEqual(["mine", writes])
  },
)
