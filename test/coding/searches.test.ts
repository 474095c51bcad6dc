import { mkdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { Gate } from "../../dist/hosts/coding/gate.js"
import { project } from "../support/project.js"

const CONFIG = `
import { claudeCode, definePolicy, oneOf, registry } from "toolcrib"
const tools = registry([claudeCode])
const role = tools.role(["Glob", "Grep"])
const files = { read: ["**", "!vendor/**"], except: [".env*", "!.env.example", "/keys"] }
export default definePolicy({
  registry: tools,
  hosts: ["opencode"],
  agents: {
    reader: { role, files },
    limited: { role, files, limits: { Grep: { pattern: oneOf(["TODO"]) } } },
    stranger: { role, files: { except: ["*.md"] } },
  },
})`
const FILES = ".env .env.example README.md src/a.ts app/.env.JSON keys/a.pem vendor/b.c old/.env.d/c.txt"

async function searching(...more) {
  const files = Object.fromEntries([...FILES.split(" "), ...more].map((file) => [file, ""]))
  const user = project({ "toolcrib.config.ts": CONFIG, ...files })
  symlinkSync("app", join(user.root, "link"))
  mkdirSync(join(user.root, "src/deep"))
  symlinkSync("src/deep", join(user.root, "deep"))
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0 })
  const gate = new Gate(join(user.root, ".toolcrib"))
  return (tool, input, more) =>
    gate.admit({
      session: "s",
      agent: "reader",
      cwd: user.root,
      canAsk: false,
      calls: [{ tool, input }],
      ...more,
    })
}

test("a search of a folder with excepted files runs only if its pattern fits none of them", async () => {
  const admit = await searching()
  const runs = ["*.ts", "**/*.{ts,tsx}", "src/**", "./src/*", "README.md", "*.example", "*.js"]
  const refused = [
    ...["*", "**/*", ".", "./", ".env", ".e?v", "*v", "./.env", "*.{ts,json}", "app/*", "app//*", "*.txt"],
    ...[
      "*.pem",
      "keys",
      "*.c",
      "*.d",
      "!*.ts",
      "*.ts .env",
      "*.ts,.env",
      "[.]env",
      "{.env}",
      ":!a",
      "src/../.env",
      "src/{.,x}./.env",
      "src/.\\./.env",
      "",
    ],
  ]
  for (const [tool, argument] of Object.entries({ Glob: "pattern", Grep: "glob" })) {
    const passed = []
    for (const pattern of [...runs, ...refused])
      if ((await admit(tool, { [argument]: pattern })).verdict === "allow") passed.push(pattern)
    expect(passed).toEqual(runs)
  }
})

test("a pattern opens no other folder, and gets round no other agent's exceptions", async () => {
  const admit = await searching()
  const attempts = [
    ["Grep", { glob: "*.ts", path: "keys" }],
    ["Grep", { glob: "*.ts", path: ".." }],
    ["Grep", { glob: "link/*", path: "link" }],
    ["Glob", { pattern: "/etc/*.ts" }],
    ["Grep", { glob: "*.md" }, { alsoBoundBy: ["stranger"] }],
  ]
  for (const attempt of attempts)
    expect([(await admit(...attempt)).verdict, attempt]).toEqual(["deny", attempt])
})

test("a refusal names what may be searched, unless something else forbids the call", async () => {
  const admit = await searching()
  const { reason } = await admit("Grep", { pattern: "a" })
  const [, names] = reason.split("These are in this folder: ")
  expect(names).toMatch(/"src\/".*"\.env\.example".*"README\.md"/)
  expect(names).not.toMatch(/"\.env"|keys|vendor/)
  expect((await admit("Grep", { pattern: "a" }, { agent: "limited" })).reason).not.toContain("src/")
})

test("where the host can negate a pattern, a search of every file leaves out the exceptions by the policy's globs", async () => {
  const admit = await searching()
  const grep = (input, more) => admit("Grep", input, { negates: true, ...more })
  const glob = "!{**/.env*,**/keys,**/vendor}"
  for (const given of [undefined, "**/*", "!{**/keys}"])
    expect(await grep({ glob: given })).toMatchObject({ verdict: "allow", changes: { glob } })
  expect(await grep({ glob })).toEqual({ verdict: "allow", reason: expect.any(String) })
  expect(await grep({ path: "src" })).not.toHaveProperty("changes")
  expect((await grep({}, { alsoBoundBy: ["stranger"] })).changes.glob).toBe(
    "!{**/.env*,**/keys,**/vendor,**/*.md}",
  )
})

test.each([
  ["miss an excepted file", "src/.ENV"],
  ["hide a readable one", "src/keys/index.ts"],
])("a search is refused if that pattern would %s", async (_, file) => {
  const admit = await searching(file)
  expect((await admit("Grep", {}, { negates: true })).verdict).toBe("deny")
})

test("a search is refused if hosts differ on where its folder or its pattern leads", async () => {
  const admit = await searching("{a.x,b.x}/.env")
  for (const input of [{ path: "deep/.." }, { path: "deep/..", glob: ".env" }, { glob: "{a.x,b.x}" }])
    expect([input, (await admit("Grep", input, { negates: true })).verdict]).toEqual([input, "deny"])
})

test("the name of the folder itself does not count as a match", async () => {
  const admit = await searching("three.js/.env")
  expect((await admit("Glob", { pattern: "*.js", path: "three.js" })).verdict).toBe("allow")
})
