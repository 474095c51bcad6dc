import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { claudeCode, definePolicy, mcpServer, paths, registry, toolset } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { guard } from "toolcrib/runtime"
import { describe, expect, test } from "vitest"
import { thrown } from "../support/grants.js"
import { temporaryFolder } from "../support/project.js"

function grantOver(sources, fields = {}) {
  const tools = registry(sources)
  const agents = { a: { role: tools.all, ...fields } }
  return compilePolicy(definePolicy({ registry: tools, agents })).a
}

function tree() {
  const cwd = temporaryFolder()
  for (const folder of ["src/open", "src/keys", "out"]) mkdirSync(join(cwd, folder), { recursive: true })
  for (const file of ["src/a.ts", "src/keys/.env", "out/log"]) writeFileSync(join(cwd, file), "")
  return cwd
}

const fs = mcpServer("fs", {
  read: { args: ["paths"], does: { reads: "paths" } },
  save: { args: ["path", "text"], does: { writes: "path" } },
  find: { args: ["path"], does: { searches: "path" } },
  move: { args: ["source", "destination"] },
}).with({ does: { move: { writes: ["source", "destination"] } } })

describe("files binds a tool by what it does", () => {
  const grant = grantOver([fs], {
    files: { read: ["src/**"], write: ["src/**", "out/**"], except: [".env"] },
  })

  test.each([
    ["read", { paths: ["src/a.ts", "src/keys"] }, "granted"],
    ["read", { paths: ["src/a.ts", "src/keys/.env"] }, "files"],
    ["read", { paths: "out/log" }, "files"],
    ["read", {}, "files"],
    ["save", { path: "out/new" }, "granted"],
    ["save", { path: "src/.env" }, "files"],
    ["save", { path: "README.md" }, "files"],
    ["save", { path: "src/node_modules/a.js" }, "protected"],
    ["find", { path: "src/open" }, "granted"],
    ["find", { path: "src" }, "files"],
    ["find", {}, "files"],
    ["move", { source: "src/a.ts", destination: "out/a.ts" }, "granted"],
    ["move", { source: "out/log", destination: "out/old" }, "granted"],
    ["move", { source: "src/keys", destination: "out/keys" }, "files"],
    ["move", { source: "out/log", destination: "src/log" }, "files"],
    ["move", { source: "src/a.ts", destination: "a.ts" }, "files"],
  ])("%s %j: %s", (tool, input, code) => {
    expect(grant.decide(`fs.${tool}`, input, { cwd: tree() }).code).toBe(code)
  })

  test("a folder that it may not read cannot be moved above one that it may", () => {
    const narrow = grantOver([fs], { files: { read: ["docs/open/**"] } })
    expect(narrow.decide("fs.move", { source: "src", destination: "docs" }, { cwd: tree() }).code).toBe(
      "files",
    )
  })

  const others = grantOver(
    [
      toolset({
        show: { does: { reads: ["path", "paths"] } },
        find: { does: { searches: "path", globs: "pattern" } },
        copy: { does: { reads: "from" } },
      }).with({ does: { copy: { writes: "to" } } }),
    ],
    { files: { read: ["src/**"], write: ["out/**"] } },
  )

  test.each([
    ["show", { path: "src/a.ts", paths: null }, "granted"],
    ["show", { paths: ["out/log"] }, "files"],
    ["show", { path: null }, "files"],
    ["copy", { from: "src/a.ts", to: "out/a" }, "granted"],
    ["copy", { from: "out/log", to: "out/a" }, "files"],
    ["copy", { from: "src/a.ts" }, "files"],
    ["find", { path: "src", pattern: "{open,keys}/*" }, "granted"],
    ["find", { path: "src", pattern: "{/etc,x}/*" }, "files"],
    ["find", { path: "src", pattern: "{x,}/etc/*" }, "files"],
    ["find", { path: "src", pattern: "{,x}/etc/*" }, "files"],
    ["find", { path: "out", pattern: "$CWD/src/*" }, "files"],
    ["find", { path: "src", pattern: ".{.,}/out/*" }, "files"],
    ["find", { path: "src", pattern: "{a,b}".repeat(30) }, "files"],
    ["find", { path: "src", pattern: "{open,keys}/**/*.ts{,x}" }, "granted"],
    ["find", { path: "src", pattern: `{{1..990},/etc/}${"*".repeat(4060)}` }, "files"],
    ["find", { path: "src", pattern: "{x, /etc/*}" }, "files"],
    ["find", { path: "src", pattern: `$CWD/src/${"{/,./}".repeat(7)}*` }, "files"],
    ["find", { path: "src", pattern: "\\[id\\]/*.ts" }, "granted"],
    ["find", { path: "src", pattern: "\\.\\./out/*" }, "files"],
    ["find", { path: "src", pattern: "\\/etc/*" }, "files"],
    ["find", { path: "src", pattern: "\\.env*" }, "granted"],
    ["find", { path: "src", pattern: "$CWD/src/{a,b,c,d,e,f,g,h,i}.ts" }, "granted"],
    ["find", { path: "src", pattern: "[.][.]/out/*" }, "files"],
    ["find", { path: "src", pattern: "{'.',x}./out/*" }, "files"],
    ["find", { path: "src", pattern: "{x,'/etc'}/*" }, "files"],
    ["find", { path: "src", pattern: "$CWD/src" }, "granted"],
    ["find", { path: "src", pattern: "[...slug]/*" }, "granted"],
    ["find", { path: "src", pattern: "{*.ts, *.js}" }, "granted"],
    ["find", { path: "src" }, "granted"],
  ])("%s, case %#", (tool, input, code) => {
    const cwd = tree()
    expect(others.decide(tool, JSON.parse(JSON.stringify(input).replace("$CWD", cwd)), { cwd }).code).toBe(
      code,
    )
  })

  test("a server is sent absolute paths, and a function of the application is not", () => {
    const cwd = tree()
    expect(grant.decide("fs.save", { path: "out/a" }, { cwd }).input).toEqual({ path: join(cwd, "out/a") })
    const own = grantOver([toolset({ save: { does: { writes: "path" } } })], { files: {} })
    expect(own.decide("save", { path: "a" }, { cwd })).not.toHaveProperty("input")
  })

  test("a pattern that is absolute only once it is trimmed does not stand in for the path", () => {
    const [cwd, glob] = [
      tree(),
      grantOver([toolset(["Glob"], { builtIn: true })], { files: { read: ["src/**"] } }),
    ]
    const code = (space) =>
      glob.decide("Glob", { path: "out", pattern: `${space}${cwd}/src/*` }, { cwd }).code
    expect([code(""), code(" ")]).toEqual(["granted", "files"])
  })

  test("a stand-in for a built-in search is not trusted to leave excepted files out", async () => {
    const [cwd, tools] = [tree(), registry([claudeCode])]
    const agents = { a: { role: tools.role(["Grep"]), files: { except: [".env"] } } }
    const { a } = compilePolicy(definePolicy({ registry: tools, agents }))
    const admitted = (path) => guard(a, { cwd }).admit({ tool: "Grep", input: { path } })
    expect(a.decide("Grep", { path: "src" }, { cwd }).code).toBe("files")
    expect([(await admitted("src")).code, (await admitted("src/open")).code]).toEqual(["files", "granted"])
  })
})

test("paths lets a tool that only reads be given a folder with an exception in it", () => {
  const limit = paths(["**"], { except: [".env"] })
  const grant = grantOver([fs], { limits: { "fs.read": { paths: limit }, "fs.find": { path: limit } } })
  const verdict = (tool, input) => grant.decide(tool, input, { cwd: tree() }).verdict
  expect([verdict("fs.read", { paths: "src" }), verdict("fs.find", { path: "src" })]).toEqual([
    "allow",
    "deny",
  ])
})

describe("the policy's own files", () => {
  const undeclared = mcpServer("x", {
    put: { args: ["filePath"] },
    get: { args: ["path"], tags: ["readOnlyHint"] },
    any: {},
    write_file: {},
    read_file: {},
    directory_tree: {},
    touch_file: {},
    get_or_create_file: {},
    push: { args: ["files"] },
  })
  const grant = grantOver(
    [fs, undeclared, toolset({ keep: { args: ["path", "backup_path"], does: { writes: "path" } } })],
    { limits: { "x.any": { where: paths(["**"]) } } },
  )

  test.each([
    ["fs.save", { path: "generated/agents.ts" }, "protected"],
    ["fs.move", { source: "x", destination: ".github" }, "protected"],
    ["fs.read", { paths: "generated/agents.ts" }, "granted"],
    ["x.put", { filePath: ".mcp.json" }, "protected"],
    ["x.put", { filePath: "~/app/toolcrib.config.ts" }, "protected"],
    ["x.put", { filePath: "." }, "granted"],
    ["x.put", { filePath: "https://example.com/a" }, "granted"],
    ["x.put", { filePath: " toolcrib.config.ts  " }, "protected"],
    ["x.push", { files: [{ path: "generated/agents.ts" }] }, "protected"],
    ["x.write_file", { path: "generated/agents.ts" }, "protected"],
    ["x.write_file", { path: ".gitignore", content: "node_modules" }, "granted"],
    ["x.write_file", { edits: [{ path: ".mcp.json" }] }, "protected"],
    ["x.write_file", { from: "a", to: ".mcp.json" }, "protected"],
    ["x.write_file", { path: "a", file_content: "../node_modules/x/y.js" }, "granted"],
    ["x.get_or_create_file", { path: ".mcp.json" }, "protected"],
    ["x.touch_file", { path: ".mcp.json" }, "protected"],
    ["x.directory_tree", { path: "node_modules" }, "granted"],
    ["keep", { path: "a", backup_path: ".mcp.json" }, "protected"],
    ["x.read_file", { path: "generated/agents.ts" }, "granted"],
    ["fs.save", '{ "path": "generated/agents.ts" }', "protected"],
    ["fs.save", Object.create({ path: "generated/agents.ts" }), "protected"],
    ["fs.save", { path: null }, "granted"],
    ["x.get", { path: ".mcp.json" }, "granted"],
    ["x.any", { where: "toolcrib.config.ts" }, "protected"],
  ])("%s %j: %s", (tool, input, code) => {
    expect(grant.decide(tool, input, { cwd: tree() }).code).toBe(code)
  })

  test("are not at stake in a source that is not local, whose paths stay as they are", () => {
    const remote = grantOver([undeclared.with({ local: false })], {
      limits: { "x.put": { filePath: paths(["**"]) } },
    })
    expect(remote.decide("x.put", { filePath: ".mcp.json" })).toEqual(remote.decide("x.get", {}))
  })
})

describe("subagents bind any tool that starts agents", () => {
  const sources = [toolset({ delegate: { does: { starts: "to" } }, weather: {} })]

  test("which they add to the role", () => {
    const tools = registry(sources)
    const agents = { a: { role: tools.role([]), subagents: ["kid"] }, kid: { role: tools.role(["weather"]) } }
    const { a } = compilePolicy(definePolicy({ registry: tools, agents }))
    expect(a.tools).toEqual(["delegate"])
    expect(["kid", "a", undefined].map((to) => a.decide("delegate", { to }).code)).toEqual([
      "granted",
      "subagent",
      "subagent",
    ])
  })

  test("and such a tool needs them", () => {
    expect(thrown(() => grantOver(sources)).message).toContain('"delegate" could start any agent')
  })
})

const save = toolset({ save: { does: { writes: "path" } } })

test.each([
  [
    [toolset({ write_file: { args: ["path", "text"] } })],
    '.with({ does: { write_file: { writes: "path" } } })',
  ],
  [
    [mcpServer("fs", { "get-file": { args: ["fileName"], tags: ["read"] } })],
    '{ "get-file": { reads: "fileName" } }',
  ],
  [[mcpServer("fs", { move: { args: ["source", "destination"] } })], '{ writes: ["destination", "source"] }'],
  [[save, toolset({ exec: { args: ["command"] } })], '{ exec: { shell: "command" } }'],
  [[save, mcpServer("github", ["createIssue"])], ".with({ local: false })"],
  [[toolset({ weather: { args: ["city"] } })], "files binds no tool"],
  [[toolset({ build: { args: ["outfile", "workDir"] } })], '{ writes: ["outfile", "workDir"] }'],
  [[mcpServer("fs", ["write_file"], { local: false })], "files binds no tool"],
])("files beside tools %# is an error that says what to add", (sources, text) => {
  expect(thrown(() => grantOver(sources, { files: { except: [".env"] } })).message).toContain(text)
})

test("files needs to know what a tool does with an argument that is limited as a path", () => {
  const fields = { files: {}, limits: { keep: { target: paths(["**"]) } } }
  expect(thrown(() => grantOver([save, toolset({ keep: { args: ["target"] } })], fields)).message).toContain(
    '{ keep: { writes: "target" } }',
  )
})

test("files stands beside tools that cannot touch one", () => {
  const others = [
    toolset({ weather: { args: ["city", "profile"] }, ping: { does: {} } }),
    mcpServer("github", ["createIssue"], { local: false }),
  ]
  const grant = grantOver([save, ...others], { files: {} })
  expect(grant.tools).toHaveLength(4)
})

test("a built-in's name in another toolset is bound as the built-in is", () => {
  const grant = grantOver([toolset(["Read"])], { files: { except: [".env"] } })
  expect(grant.decide("Read", { file_path: ".env" }).code).toBe("files")
})

const notEnv = paths(["**"], { except: [".env"] })

test.each([
  [toolset(["Read", "Grep"]), { limits: { Read: { file_path: notEnv } } }],
  [toolset(["Read", "Grep"]), { limits: { Read: { file_path: notEnv } }, files: {} }],
  [fs, { limits: { "fs.read": { paths: notEnv } } }],
  [fs, { limits: { "fs.read": { paths: notEnv }, "fs.find": { path: paths(["**"]) } } }],
])("limit %# on reading is refused beside a search that would show the same files", (source, fields) => {
  expect(thrown(() => grantOver([source], fields)).message).toContain("Use files")
})

test("so it is where a server is declared in two parts", () => {
  const parts = [
    mcpServer("fs", { read: { does: { reads: "path" } } }),
    mcpServer("fs", { find: { does: { searches: "path" } } }),
  ]
  expect(thrown(() => grantOver(parts, { limits: { "fs.read": { path: notEnv } } })).message).toContain(
    "Use files",
  )
})

test("a limit on reading stands beside a search that is no wider, or of another source", () => {
  const within = paths(["src/**"])
  const limits = { Read: { file_path: within } }
  expect(grantOver([toolset(["Read", "Grep"])], { limits, files: { read: ["src/**"] } }).tools).toHaveLength(
    2,
  )
  const upload = toolset({ upload: { does: { reads: "path" } } })
  expect(grantOver([toolset(["Grep"]), upload], { limits: { upload: { path: within } } }).tools).toHaveLength(
    2,
  )
})

test.each([
  [() => toolset({ save: { args: ["path"], does: { writes: "pth" } } }), 'Did you mean "path"?'],
  [() => toolset({ save: { does: { write: "path" } } }), 'Did you mean "writes"?'],
  [() => fs.with({ does: { raed: {} } }), 'Did you mean "read"?'],
  [() => fs.with({ does: { read: { reads: "path" } } }), 'Did you mean "paths"?'],
  [() => toolset({ find: { does: { globs: "pattern" } } }), "globs needs searches"],
  [() => fs.with({ local: false }), 'tool "read" touches files'],
  [
    () => mcpServer("x", ["get"], { local: false }).with({ does: { get: { writes: "to" } } }),
    "touches files",
  ],
  [() => fs.with({ local: "no" }), "expected true or false"],
])("wrong declaration %# is refused", (declare, text) => {
  expect(thrown(declare).message).toContain(text)
})
