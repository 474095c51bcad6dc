import { readdirSync, symlinkSync } from "node:fs"
import { basename, join } from "node:path"
import fc from "fast-check"
import { expect, test } from "vitest"
import { typeCheck } from "../support/project.js"
import { bash, LOG, line, logged, read, start, write } from "./support.js"

const observe = { mode: "observe" }
const EVERYTHING = "dev: { role: tools.all },"
const marked = (code) => [...code.matchAll(/^ *"(.*)", \/\/ REFUSED$/gm)].map(([, entry]) => entry)
const withoutNotes = (code) => code.replace(/^\/\/.*\n/gm, "")
const allowed = (calls) => calls.map(() => "allow")
const denied = (calls) => calls.map(() => "deny")

test("an agent that held everything gets narrow lists that cover what it did, and nothing is written", async () => {
  const user = logged(EVERYTHING, "", { "test/a.ts": "" })
  const task = [
    ...["README.md", "src/a.ts", "src/b.ts", `${user.root}/src/c.ts`, "app/[id]/page.tsx"].map(read),
    ["Grep", { pattern: "x", path: "test" }],
    ["Glob", { pattern: `${user.root}/docs/*.md` }],
    ...["src/ui/a.ts", "src/ui/b.ts", "CHANGELOG.md"].map(write),
    ...["timeout 60 npm test | head -5", "git status", 'git commit -m "Fix it"', "CI=1 npm run lint"].map(
      bash,
    ),
    ...["a", "b", "c", "d", "e"].map((name) => bash(`npx vitest run test/${name}.ts`)),
  ]
  await user.call(task, observe)
  const before = [readdirSync(user.root), user.read("toolcrib.config.ts"), user.read(LOG)]
  await user.report("--suggest")
  expect([readdirSync(user.root), user.read("toolcrib.config.ts"), user.read(LOG)]).toEqual(before)

  expect(withoutNotes(await user.apply())).toMatchInlineSnapshot(`
    "dev: {
      role: tools.role(["Bash", "Glob", "Grep", "Read", "Write"]),
      files: {
        read: ["README.md", "app/[id]/page.tsx", "docs/**", "src/**", "test/**"],
        write: ["CHANGELOG.md", "src/ui/**"],
      },
      sandbox: "external",
      limits: {
        Bash: {
          command: commands([
            "CI=1 npm run lint",
            "git commit -m *",
            "git status",
            "head -5",
            "npm test",
            "npx vitest run *",
          ]),
        },
      },
    },"
  `)
  expect(await user.call(task)).toEqual(allowed(task))
  const other = [read(".env"), write("src/a.ts"), bash("git push"), bash("npm publish"), ["WebFetch", {}]]
  expect(await user.call(other)).toEqual(denied(other))
  expect(await typeCheck(user, ["toolcrib.config.ts"], { options: { skipLibCheck: true } })).toMatchObject({
    stdout: "",
  })
})

test("present restrictions stay or narrow, and only what is marked is wider", async () => {
  const user = logged(`dev: {
    role: tools.role(["Read", "Write", "WebFetch", "Bash", "shop.refund", "shop.lookUp", "shop.mail"]),
    mayEnable: tools.role(["Grep", "TodoWrite"]),
    confirm: tools.role(["shop.refund", "shop.mail"]),
    files: { read: ["src/**/*.ts", "docs/**"], write: ["src/**", "test/**", "!src/vendor/**"], except: [".env*"] },
    sandbox: "external",
    limits: {
      Bash: { command: commands(["git *", "npm test", "make"]) },
      WebFetch: { url: domains(["*.example.com", "example.org"]) },
      "shop.refund": { amount: range({ max: 10 }) },
      "shop.lookUp": { region: optional(oneOf(["eu", "us"])) },
    },
  }`)
  await user.call(
    [
      ...["src/a.ts", "src/b.ts", ".env"].map(read),
      ...["src/x/a.ts", "src/x/b.ts", "src/vendor/c.ts", "lib/a.js", "lib/b.js"].map(write),
      ...["git log", "npm test", "curl localhost", "echo $HOME"].map(bash),
      ...["https://a.example.com/", "https://example.net/", "https://*.com/"].map((url) => [
        "WebFetch",
        { url },
      ]),
      ["shop.refund", { amount: 50 }],
      ["shop.lookUp", { region: "eu" }],
      ["TodoWrite", {}],
      ["WebSearch", {}],
    ],
    observe,
  )
  const code = await user.apply()
  expect(code).toMatchInlineSnapshot(`
    "// Left out ".env" of "Read": the config excepts it.
    // Left out "src/vendor/c.ts" of "Write": the config excepts it.
    // Left out "echo $HOME" of "Bash": no list allows it, as "$HOME" holds a substitution.
    // Left out "https://*.com/" of "WebFetch": no entry of domains stands for it.
    dev: {
      role: tools.role([
        "Bash",
        "Read",
        "WebFetch",
        "WebSearch", // REFUSED
        "Write",
        "shop.lookUp",
        "shop.refund", // REFUSED
      ]),
      mayEnable: tools.role([
        "TodoWrite", // REFUSED
      ]),
      confirm: tools.role(["shop.refund"]),
      files: {
        read: ["src/**/*.ts"],
        write: [
          "src/x/**",
          "lib/**", // REFUSED
          "!src/vendor/**",
        ],
        except: ["**/.env*"],
      },
      sandbox: "external",
      limits: {
        Bash: {
          command: commands([
            "git log",
            "npm test",
            "curl localhost", // REFUSED
          ]),
        },
        WebFetch: {
          url: domains([
            "*.example.com",
            "example.net", // REFUSED
          ]),
        },
        "shop.lookUp": { region: optional(oneOf(["eu"])) },
        "shop.refund": { amount: range({ max: 10 }) },
      },
    },"
  `)
  await user.grants()
  user.configure(code.replace(/^.*\/\/ REFUSED\n/gm, ""))
  const refused = [
    write("lib/a.js"),
    write("src/y.ts"),
    read("src/a.md"),
    bash("git push"),
    bash("curl localhost"),
  ]
  expect(await user.call(refused)).toEqual(denied(refused))
})

test("what a rule forbids is left out: directly, together, and through a subagent", async () => {
  const others = 'payer: { role: tools.role(["shop.refund"]) }, reader: { role: tools.role(["Read"]) },'
  const user = logged(
    `dev: { role: tools.role(["WebFetch"]), subagents: [] }, ${others}`,
    `mode: "observe", rules: [
      { never: tools.role(["shop.refund", "Write"]), for: ["dev"], because: "it only reads" },
      { neverTogether: [tools.role(["WebFetch"]), tools.role(["shop.mail"])] },
      { neverTogether: [tools.role(["TodoWrite"]), tools.role(["WebSearch"])] },
    ]`,
  )
  const tools = ["WebFetch", "shop.refund", "shop.mail", "TodoWrite", "WebSearch"].map((tool) => [tool, {}])
  await user.call([...tools, write("x/a"), start("payer"), start("reader")], observe)
  const code = await user.apply(others)
  expect(marked(code)).toEqual(["TodoWrite", "reader"])
  expect(code).toMatch(/Left out the subagent "payer": .*dev -> payer holds shop.refund.* it only reads/)
  const { dev } = await user.grants()
  expect([dev.tools, Object.keys(dev.subagents)]).toEqual([["Agent", "TodoWrite", "WebFetch"], ["reader"]])
})

test("unused subagents are dropped, and a subagent gets its own suggestion", async () => {
  const idle = 'idle: { role: tools.role(["Read"]) },'
  const user = logged(`dev: { role: tools.role(["Read"]), subagents: ["worker", "idle"] },
    worker: { role: tools.role(["TodoWrite", "Bash"]) }, ${idle}`)
  await user.call([start("worker"), ["TodoWrite", {}, { agent: "worker" }]])
  expect(marked(await user.apply(idle))).toEqual([])
  const { dev, worker } = await user.grants()
  expect([dev.tools, Object.keys(dev.subagents), worker.tools]).toEqual([
    ["Agent"],
    ["worker"],
    ["TodoWrite"],
  ])
})

test("the policy's own files are never suggested, nor a folder that would lift their protection", async () => {
  const user = logged('dev: { role: tools.role(["Write", "Bash"]) },')
  await user.grants()
  symlinkSync(join(user.root, "generated"), join(user.root, "link"))
  const own = [
    "toolcrib.config.ts",
    "generated/agents.ts",
    "link/a.ts",
    ".git/config",
    ".claude/settings.json",
  ]
  const calls = [...own.map(write), bash("rm toolcrib.config.ts")]
  await user.call([...calls, write(".claude/plans/a.md"), write(".claude/plans/b.md")], observe)
  const code = withoutNotes(await user.apply())
  expect(code).toContain('write: [".claude/plans/a.md", ".claude/plans/b.md"]')
  expect(await user.call(calls)).toEqual(denied(calls))
})

test("a list is not narrowed where the log lacks a value, or where commands depend on it", async () => {
  const user = logged(`dev: {
    role: tools.role(["Write", "Bash"]),
    files: { write: ["src/**", "coverage/**"] },
    limits: { Bash: { command: commands(["npm *", "make"]) } },
  }`)
  const events = [
    { tool: "Write", input: { file_path: "src/a.ts" } },
    { tool: "Bash", input: { command: "npm publish --token [hidden]" } },
  ]
  user.write({ [LOG]: events.map(line).join("\n") })
  const code = await user.apply()
  expect(code).toContain('write: ["coverage/**", "src/**"]')
  expect(code).toContain('commands(["make", "npm *"])')
  expect(code).not.toContain("external")
})

test("a refused tool whose arguments were not logged is marked, and its shell allows nothing", async () => {
  const user = logged('dev: { role: tools.role(["Read"]) },')
  await user.call([read("../a"), bash("ls")])
  const code = await user.apply()
  expect(marked(code)).toEqual(["Bash"])
  expect(code).toContain('The log lacks "command" of refused calls of "Bash"')
  expect(await user.call([read("../a"), bash("ls")])).toEqual(["allow", "deny"])
})

test("a refused shell gets no way out of the sandbox", async () => {
  const user = logged('dev: { role: tools.role(["Read"]) },')
  await user.call([read("a"), bash("ls")], observe)
  expect(withoutNotes(await user.apply())).toMatch(/read: \["a"\], write: \[\] },\n +limits/)
})

test("a path is covered where it leads, and one outside the project is marked", async () => {
  const user = logged(EVERYTHING, "", { "src/a": "", "lib/c": "" })
  symlinkSync(join(user.root, "lib"), join(user.root, "src/link"))
  const [x, y] = ["x", "y"].map((name) => `../${basename(user.root)}-${name}`)
  const task = ["src/a", "src/b", "src/link/c", x, y].map(read)
  await user.call(task, observe)
  expect(marked(await user.apply())).toEqual([join(user.root, x), join(user.root, y)])
  expect(await user.call(task)).toEqual(allowed(task))
})

test("a name with glob characters gets an entry for itself alone, or a note", async () => {
  const user = logged(EVERYTHING)
  const task = [write("app/[id]/page.tsx"), ...["[x].md", "[.]env", "app/[[...all]]/a.ts"].map(read)]
  await user.call([...task, read("a*.md"), read("src/{a}/b.ts")], observe)
  const code = await user.apply()
  expect(code).toContain('write: ["app/[id]/page.tsx"]')
  expect(code.match(/Left out .*: no narrow glob/g)).toHaveLength(2)
  expect(await user.call(task)).toEqual(allowed(task))
  const other = [write("app/page.tsx"), ...[".env", "x.md", "ab.md", "src/b.ts", "app/a.ts"].map(read)]
  expect(await user.call(other)).toEqual(denied(other))
})

const FILES = { read: ["data/**"], write: ["out/**"], except: ["**/.env"] }
const DOMAINS = { domains: ["api.example.com"] }
const lookUp = ["shop.lookUp", {}]

test.each([
  [{ files: FILES, sandbox: DOMAINS }, [lookUp]],
  [{ files: FILES, sandbox: DOMAINS }, [lookUp, read("data/a")]],
  [{ files: FILES }, [lookUp]],
  [{ sandbox: DOMAINS }, [lookUp, read("data/a")]],
])("a local server stays in its sandbox, given %j and the calls %j", async (fields, calls) => {
  const user = logged(
    `dev: { role: tools.role(["shop.lookUp", "Write", "Read"]), ...${JSON.stringify(fields)} }`,
  )
  await user.call(calls)
  await user.apply()
  const { tools, agent } = (await user.grants()).dev
  expect(tools).toEqual(["Read", "shop.lookUp"])
  expect({ files: agent.data.files, sandbox: agent.data.sandbox }).toEqual(fields)
})

test.each(["", `files: ${JSON.stringify(FILES)}, sandbox: "external"`])(
  "a local server that is unconfined today stays so, given %j",
  async (fields) => {
    const user = logged(`dev: { role: tools.role(["shop.lookUp", "Read"]), ${fields} }`)
    await user.call([lookUp, read("data/a")], observe)
    expect(await user.apply()).toMatch(/read: \["data\/a"\].*sandbox: "external"/s)
  },
)

test("files is left out where a tool would void it, and the rest is still suggested", async () => {
  const user = logged(EVERYTHING)
  await user.call([read("a"), ["LSP", {}]], observe)
  expect(await user.apply()).toMatch(/Left out files: LSP gets at any file/)
  expect((await user.grants()).dev.tools).toEqual(["LSP", "Read"])
})

test("the code uses only names that the config has", async () => {
  const config = (agents) => `import { claudeCode, definePolicy, registry } from "toolcrib"
const crib = registry([claudeCode])
export default definePolicy({ registry: crib, agents: { ${agents} } })`
  const user = logged("", "", { "toolcrib.config.ts": config("dev: { role: crib.all }") })
  await user.call([bash("ls")], observe)
  user.write({ "toolcrib.config.ts": config((await user.report("--suggest")).suggestions[0].code) })
  expect(await user.call([bash("ls"), bash("pwd")])).toEqual(["allow", "deny"])
  expect(await typeCheck(user, ["toolcrib.config.ts"], { options: { skipLibCheck: true } })).toMatchObject({
    stdout: "",
  })
})

test("a full list says so", async () => {
  const user = logged(EVERYTHING)
  const events = Array.from({ length: 2005 }, (_, at) =>
    line({ tool: "Bash", input: { command: `run${at}` } }),
  )
  user.write({ [LOG]: events.join("\n") })
  expect(await user.apply()).toContain('Left out "run2004" of "Bash": the list is at its cap.')
})

test("whatever text was logged, the suggestion compiles, and each call passes or has a note", async () => {
  const piece = fc.constantFrom(
    ..."a b.ts src / / .. * ** ! ~ { } [ ] , ( ) @ \\ \" ' ` $ ; = é */ //".split(" "),
    " ",
    "\n",
    "\u2028",
  )
  const text = fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join(""))
  const call = fc.tuple(
    fc.constantFrom(read, write, bash, (each) => bash(`ls ${each}`)),
    text,
  )
  for (const drawn of fc.sample(fc.array(call, { minLength: 18, maxLength: 18 }), { seed: 7, numRuns: 12 })) {
    const calls = drawn.map(([make, value]) => make(value))
    const user = logged(EVERYTHING)
    await user.call(calls, observe)
    const code = await user.apply()
    const verdicts = await user.call(calls)
    const unexplained = drawn.filter(([, value], at) => {
      const shown = JSON.stringify(value).slice(1).replaceAll("\u2028", "\\u2028")
      return verdicts[at] !== "allow" && !code.includes(`${shown} of "${calls[at][0]}"`)
    })
    expect(unexplained, code).toEqual([])
  }
})
