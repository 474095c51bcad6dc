import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { REPOSITORY } from "../support/project.js"
import { mcpProject, official, rawProxy } from "./support.js"

/** As the manual gives it. */
const [DOES] = /(?<=filesystem\.with\()\{.*?^\}(?=\))/ms.exec(
  readFileSync(join(REPOSITORY, "docs/mcp.md"), "utf8"),
)
const EXCEPT = `paths(["**"], { except: ["docs/private"] })`

let module = ""

/** The real filesystem server behind the proxy, for an agent that holds all its tools. */
async function start(declarations, agent) {
  const user = mcpProject({ fs: official("filesystem", ".") })
  if (!module) await user.toolcrib(["sync"])
  module ||= user.read("generated/servers/fs.ts")
  user.write({
    "generated/servers/fs.ts": module,
    "toolcrib.config.ts": `import { definePolicy, paths, registry } from "toolcrib"
import fs from "./generated/servers/fs.js"
const tools = registry([fs.with(${declarations})])
export default definePolicy({ registry: tools, agents: { a: { role: tools.all, ${agent} } } })`,
    "docs/a.md": "public",
    "docs/private/pay.md": "salaries",
    "src/a.ts": "code",
  })
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0 })
  const proxy = rawProxy(user, ["a", "fs"])
  const call = async (name, input) => (await proxy.call(name, input)).result.content[0].text
  return { user, call }
}

test.each([
  ["does", DOES, ""],
  ["only a synced module", "{}", ""],
  ["only a paths limit", "{}", `limits: { "fs.write_file": { path: paths(["**"]) } }`],
])("with %s, write_file cannot write what decides the grant", async (_, declarations, agent) => {
  const { user, call } = await start(declarations, agent)
  for (const file of ["toolcrib.config.ts", "generated/agents.ts"]) {
    const before = user.read(file)
    for (const path of [file, join(user.root, file)])
      expect(await call("write_file", { path, content: "mine" })).toContain("decides what agents are granted")
    expect(user.read(file)).toBe(before)
  }
  await call("write_file", { path: "docs/b.md", content: "mine" })
  expect(user.read("docs/b.md")).toBe("mine")
})

test("files binds the server's tools once does is declared", async () => {
  const { user, call } = await start(
    DOES,
    `files: { read: ["docs/**"], write: ["docs/**"], except: ["docs/private"] }, sandbox: "external"`,
  )
  for (const path of ["docs/private/pay.md", "src/a.ts"]) {
    const before = user.read(path)
    const answers = [
      await call("read_text_file", { path }),
      await call("read_multiple_files", { paths: ["docs/a.md", path] }),
      await call("write_file", { path, content: "mine" }),
      await call("edit_file", { path, edits: [{ oldText: before, newText: "mine" }] }),
      await call("move_file", { source: path, destination: "docs/out.md" }),
    ]
    for (const answer of answers) expect(answer).toContain("is refused")
    expect(user.read(path)).toBe(before)
  }
  expect(await call("directory_tree", { path: "docs" })).toContain("is refused")
  expect(await call("search_files", { path: "docs", pattern: "**/*.md" })).toContain("is refused")
  expect(await call("read_text_file", { path: "docs/a.md" })).toBe("public")
  await call("write_file", { path: "docs/b.md", content: "mine" })
  expect([user.read("docs/b.md"), user.has("docs/out.md")]).toEqual(["mine", false])
})

const LISTING = ["list_directory", "directory_tree", "search_files"].map(
  (name) => `"fs.${name}": { path: ${EXCEPT} }`,
)

test.each([`files: { except: ["docs/private"] }, sandbox: "external"`, `limits: { ${LISTING} }`])(
  "list_directory, declared as reading, works above an exception in %s",
  async (agent) => {
    const { call } = await start(DOES, agent)
    expect(await call("list_directory", { path: "docs" })).toContain("[FILE] a.md")
    expect(await call("list_directory", { path: "docs/private" })).toContain("is refused")
  },
)
