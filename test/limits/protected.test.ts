import { mkdirSync, renameSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { createJiti } from "jiti"
import { describe, expect, test } from "vitest"
import { grantOf } from "../support/grants.js"
import { project, temporaryFolder } from "../support/project.js"

const writable = (grant, paths, cwd) =>
  paths.filter((file_path) => grant.decide("Write", { file_path }, { cwd }).verdict === "allow")

const OWN = [
  "toolcrib.config.ts",
  "toolcrib.config.js",
  "generated/agents.ts",
  "generated/servers/notes.ts",
  "GENERATED/Agents.ts",
  "dist/generated/agents.js",
  "node_modules/toolcrib/dist/index.js",
  "src/node_modules/toolcrib/index.js",
  ".mcp.json",
  ".claude/settings.json",
  "packages/a/.claude/agents/new.md",
  ".gemini/settings.json",
  ".github/hooks/a.json",
  ".git/hooks/pre-commit",
  ".git/config",
  ".husky/pre-push",
  "src/../.git/config",
]
const ORDINARY = [
  "src/a.ts",
  "src/generated/client.ts",
  ".gitignore",
  ".github/workflows/a.yml",
  "agents.ts",
  "src/opencode.ts",
  "../home/.claude/plans/a.md",
  "../home/.claude/projects/p/memory/MEMORY.md",
]

describe("what decides the grants", () => {
  test.each([undefined, { write: ["../**", "*.ts", ".*/**"] }])("is not writable with files: %j", (files) => {
    expect(writable(grantOf(["Write"], { files }), [...OWN, ...ORDINARY], temporaryFolder())).toEqual(
      ORDINARY,
    )
  })

  test.each([
    ["generated/**", ["generated/agents.ts", "generated/servers/notes.ts"]],
    ["generated/agents.ts", ["generated/agents.ts"]],
    [".mcp.json", [".mcp.json"]],
    ["**/hooks/**", []],
    ["**/generated/**", []],
    [".claude/*.md", []],
    [".git/hooks/*", [".git/hooks/pre-commit"]],
    [".github/**", []],
  ])("is writable only as far as %s names it", (glob, lifted) => {
    expect(writable(grantOf(["Write"], { files: { write: ["**", glob] } }), OWN, temporaryFolder())).toEqual(
      lifted,
    )
  })

  test("stays readable", () => {
    expect(grantOf(["Read"], { files: {} }).decide("Read", { file_path: ".mcp.json" }).verdict).toBe("allow")
  })

  test("is not reached through a link, nor at the place that its own link leads to", () => {
    const cwd = temporaryFolder()
    for (const folder of [".git", "out", "vendor/toolcrib", "node_modules"])
      mkdirSync(join(cwd, folder), { recursive: true })
    symlinkSync(".git", join(cwd, "alias"))
    symlinkSync("out", join(cwd, "generated"))
    symlinkSync("../vendor/toolcrib", join(cwd, "node_modules/toolcrib"))
    const paths = ["alias/config", "out/agents.ts", "vendor/toolcrib/dist/index.js", "vendor/a"]
    expect(writable(grantOf(["Write"]), paths, cwd)).toEqual(["vendor/a"])
  })

  test("does not shut a worktree that lies under a settings folder", () => {
    const cwd = join(temporaryFolder(), ".claude/worktrees/a")
    mkdirSync(cwd, { recursive: true })
    expect(writable(grantOf(["Write"]), ["a.ts", ".mcp.json", "../../settings.json"], cwd)).toEqual(["a.ts"])
  })
})

test("no module can be written that would be found before an imported link", async () => {
  const user = project({
    "toolcrib.config.ts": `import { claudeCode, definePolicy, registry } from "toolcrib"
      import "./roles"
      import "./shared"
      import "./plain"
      import "./a%20b/x.ts"
      const tools = registry([claudeCode])
      export default definePolicy({ registry: tools, agents: { a: { role: tools.role(["Write"]) } } })`,
    "plain/package.json": '{ "main": "main.js" }',
    "plain/main.js": "",
    "a b/x.ts": "export {}",
    "lib/one.ts": "export {}",
    "lib/two/index.ts": "export {}",
  })
  symlinkSync("lib/one.ts", join(user.root, "roles.ts"))
  symlinkSync("lib/two", join(user.root, "shared"))
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
  const { agents } = await createJiti(user.root).import(join(user.root, "generated/agents.ts"))
  const paths = ["roles.js", "roles.ts", "shared.js", "shared/index.js", "shared/notes.md", "plain/other.js"]
  expect(user.read("generated/agents.ts")).not.toContain("plain.ts")
  expect(writable(agents.a, paths, user.root)).toEqual(["shared/notes.md", "plain/other.js"])
})

test.each([
  ["@/roles", { "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }' }],
  ["roles", { "tsconfig.json": '{ "compilerOptions": { "baseUrl": "src" } }' }],
  ["#roles", { "package.json": '{ "type": "module", "imports": { "#*": { "import": "./src/*.ts" } } }' }],
  ["#/roles", { "tsconfig.json": '{ "compilerOptions": { "paths": { "#/*": ["./src/*"] } } }' }],
])("nor one beside a link that the alias %s stands for", async (alias, settings) => {
  const user = project({
    ...settings,
    "toolcrib.config.ts": `import { claudeCode, definePolicy, registry } from "toolcrib"
      import "${alias}"
      const tools = registry([claudeCode])
      export default definePolicy({ registry: tools, agents: { a: { role: tools.role(["Write"]) } } })`,
    "lib/one.ts": "export {}",
    "src/other.ts": "",
  })
  symlinkSync("../lib/one.ts", join(user.root, "src/roles.ts"))
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
  const { agents } = await createJiti(user.root).import(join(user.root, "generated/agents.ts"))
  expect(writable(agents.a, ["src/roles.js", "src/other.js"], user.root)).toEqual(["src/other.js"])
})

test("a generated module protects the config's imports and its own folder, from any working directory", async () => {
  const user = project({
    "app/policy.ts": `import { definePolicy } from "toolcrib"
      import type { Unused } from "./types.js"
      import { tools } from "./tools.js"
      const { role } = await import("#roles")
      export default definePolicy({ registry: tools, out: "src", agents: { a: { role, agentFile: "a.md" } } })`,
    "app/tools.ts":
      'import { claudeCode, registry } from "toolcrib"\nexport const tools = registry([claudeCode])',
    "package.json": '{ "type": "module", "imports": { "#roles": "./shared/roles/index.ts" } }',
    "app/a.md": "---\nname: a\ndescription: d\n---\n",
    "shared/roles/index.ts": `import { tools } from "../../app/tools.js"
      import ids from "./ids.json"
      export const role = tools.parse(ids.default ?? ids)`,
    "shared/roles/ids.json": '["Write"]',
  })
  expect(await user.toolcrib(["generate", "-c", "app/policy.ts"])).toMatchObject({ code: 0, stderr: "" })
  expect(user.read("app/src/agents.ts")).not.toContain(user.root)
  const { agents } = await createJiti(user.root).import(join(user.root, "app/src/agents.ts"))

  const own = [
    ...[
      "app/policy.ts",
      "app/tools.ts",
      "app/tools.js",
      "app/a.md",
      "app/src/agents.ts",
      "app/src/servers/a.ts",
    ],
    ...[
      "shared/roles/index.ts",
      "shared/roles.ts",
      "shared/roles/ids.json",
      "package.json",
      "dist/src/agents.js",
    ],
  ]
  const others = [
    "app/src/main.ts",
    "app/src/tools.ts",
    "app/tools/a.ts",
    "app/tools.test.ts",
    "app/types.ts",
  ]
  const moved = join(temporaryFolder(), "moved")
  renameSync(user.root, moved)
  const inProject = (paths) => paths.map((path) => join(moved, path))
  for (const cwd of [".", "..", "app", "app/src"]) {
    expect(writable(agents.a, inProject([...own, ...others]), join(moved, cwd)), cwd).toEqual(
      inProject(others),
    )
  }
})
