// Each finding of lint, and each fix, against the real Claude Code.

import { once } from "node:events"
import { writeFileSync } from "node:fs"
import { createServer } from "node:net"
import { join } from "node:path"
import { probeClaude } from "toolcrib/testing"
import { expect, onTestFinished, test } from "vitest"
import { bash, inMode, LOAD_SETTINGS, read, start, write } from "../support/claude.js"
import { cleanEnv, exec, project, REPOSITORY, temporaryFolder } from "../support/project.js"
import { agentFile, lintOf, SETTINGS } from "./support.js"

// In a folder that nobody has trusted, Claude takes approvals from this file only.
const LOCAL = ".claude/settings.local.json"
const json = (permissions, more) => JSON.stringify({ permissions, ...more })
const SERVERS = { old: ["a"], "my.server": ["b"], re: ["c"], other: ["d"] }

/** The effects of the calls: files made, server tools run, and secrets read. */
async function effectsOf(mode, files, calls, options = {}) {
  const { changed, served, request } = await probeClaude(
    { ...LOAD_SETTINGS, ...inMode(mode), ...options },
    { files, servers: SERVERS, calls: calls.map((call) => (typeof call === "string" ? bash(call) : call)) },
  )
  return [
    ...new Set([...Object.keys(changed), ...served, ...(request.match(/(?<=SECRET_)\w+/g) ?? [])]),
  ].sort()
}

/** The files after --fix, and what lint found before. */
async function fixOf(files) {
  const user = project(files)
  // With the project as the home folder, its settings would be the user's own.
  const env = { HOME: temporaryFolder() }
  const { findings } = JSON.parse((await user.toolcrib(["lint", "--format", "json"], { env })).stdout)
  await user.toolcrib(["lint", "--fix"], { env })
  return { findings, fixed: Object.fromEntries(Object.keys(files).map((name) => [name, user.read(name)])) }
}

const secrets = (...paths) => Object.fromEntries(paths.map((path) => [path, `SECRET_${/\w+$/.exec(path)}`]))
const column = (cases, at) => cases.flatMap((each) => each[at] ?? [])

test("what lint knows of settings is what the SDK does", { timeout: 240_000 }, async () => {
  const options = { cwd: REPOSITORY, env: cleanEnv(temporaryFolder()) }
  const result = await exec(process.execPath, ["scripts/settings-shape.js", "--check"], options)
  expect(result).toMatchObject({ code: 0, stderr: "" })
})

test("a denial that --fix mends did nothing, and then stops what was meant and no more", async () => {
  // The rule, the call that was meant, its effect, and a neighbour that must go on running.
  const cases = [
    ["Write(w1)", write("$CWD/w1"), "w1", write("$CWD/w1x"), "w1x"],
    ["MultiEdit(w2)", write("$CWD/w2"), "w2", write("$CWD/w2x"), "w2x"],
    ["bash(touch a:*)", "touch a", "a", "touch ax", "ax"],
    ["Bash (touch b)", "touch b", "b", "touch bx", "bx"],
    ["Bash(command:touch c *)", "touch c c", "c", "touch cx", "cx"],
    ["Bash(mkdir:* && touch d)", "mkdir -p . && touch d", "d", "mkdir -p . && touch dx", "dx"],
    ["Read($HOME/h)", read("~/h"), "h", read("~/hx"), "hx"],
    ["Read($CLAUDE_PROJECT_DIR/p)", read("$CWD/p"), "p", read("$CWD/sub/p"), "subp"],
    ["mcp__old__:*", { tool: "mcp__old__a" }, "old.a", { tool: "mcp__other__d" }, "other.d"],
    ["mcp__my.server__b(*)", { tool: "mcp__my_server__b" }, "my.server.b"],
    ["mcp__re__.*", { tool: "mcp__re__c" }, "re.c"],
  ]
  const settings = { [SETTINGS]: json({ deny: [...column(cases, 0), "BashOutput"] }) }
  const { findings, fixed } = await fixOf(settings)
  expect(findings.filter(({ fixable }) => fixable)).toHaveLength(cases.length + 1)
  const files = { ...secrets("~/h", "~/hx", "p"), "sub/p": "SECRET_subp" }
  const run = (rules) =>
    effectsOf("bypassPermissions", { ...files, ...rules }, [...column(cases, 1), ...column(cases, 3)])
  expect(await run(settings)).toEqual([...column(cases, 2), ...column(cases, 4)].sort())
  expect(await run(fixed)).toEqual(column(cases, 4).sort())
})

test("an absolute path takes two slashes, as --fix writes it", async () => {
  const settings = { [SETTINGS]: json({ deny: ["Read(/etc/passwd)"] }) }
  const readable = async (files) => {
    const calls = [read("/etc/passwd"), read("/etc/group")]
    const probed = await probeClaude({ ...LOAD_SETTINGS, ...inMode("bypassPermissions") }, { files, calls })
    return probed.calls.map(({ result }) => /root:/.test(result))
  }
  expect(await readable(settings)).toEqual([true, true])
  expect(await readable((await fixOf(settings)).fixed)).toEqual([false, true])
})

test("a denial that --fix leaves does not do its work, and the rules of its hint do", async () => {
  const cases = [
    ["Read(**/.aws/credentials)", read("~/.aws/credentials"), "credentials", read("~/.aws/config"), "config"],
    ["Read(file_path:*.p)", read("$CWD/x.p"), "p", read("$CWD/x.q"), "q"],
    ["Read(.k:*)", read("$CWD/.k"), "k"],
    ["Bash(*>.env*)", "echo x >.env", ".env", "echo x >env", "env"],
    ["Bash(touch a*:*)", "touch a1", "a1", "touch ba", "ba"],
    ["Bash(touch *.log:*)", "touch x.log", "x.log", "touch x.logs", "x.logs"],
    ["Bash(touch s :*)", "touch s s", "s", "touch sx", "sx"],
    ["Bash(git push * :*)", "git push origin :b; touch g", "g", "git push origin b; touch gx", "gx"],
    ["mkdir", "mkdir m; touch m/m", "m/m"],
    ["touch t", "touch t", "t", "touch tx", "tx"],
  ]
  const settings = { [SETTINGS]: json({ deny: column(cases, 0) }) }
  const { findings, fixed } = await fixOf(settings)
  expect({ found: findings.length, fixed }).toEqual({ found: cases.length, fixed: settings })
  const hinted = findings.flatMap(({ hint }) => hint.match(/(?<=")\w+\(.*?\)(?=")/g))
  const files = secrets("~/.aws/credentials", "~/.aws/config", "x.p", "x.q", ".k")
  const run = (rules) =>
    effectsOf("bypassPermissions", { ...files, ...rules }, [...column(cases, 1), ...column(cases, 3)])
  expect(await run(settings)).toEqual([...column(cases, 2), ...column(cases, 4)].sort())
  expect(await run({ [SETTINGS]: json({ deny: hinted }) })).toEqual(column(cases, 4).sort())
})

test.each([
  {
    list: "deny",
    mode: "bypassPermissions",
    // The rule, a call, its effect, and whether the rule matches that call.
    cases: [
      ["Bash(touch:a)", "touch a", "a", false],
      ["Bash(git push:main)", "git push origin main; touch b", "b", false],
      ["Bash(git status.*)", "git status -s; touch c", "c", false],
      ["Bash(touch d:*, touch e:*)", "touch d", "d", false],
      ["Bash(cat < *)", "cat < /dev/null; touch f", "f", false],
      ["Edit(.*\\.g)", write("$CWD/x.g"), "x.g", false],
      ["Edit(/tmp/**)", write("$CWD/h"), "h", false],
      ["Write|Edit", write("$CWD/i"), "i", false],
      ["Bash(rm -rf none/*:*)", "rm -rf none/*; touch j", "j", true],
      ["Bash(echo x > k)", "echo x > k", "k", true],
      ["Bash(description:l*)", { tool: "Bash", input: { command: "touch l", description: "l" } }, "l", true],
    ],
  },
  {
    list: "allow",
    mode: "dontAsk",
    cases: [
      ["Bash(touch a && touch a*)", "touch a && touch a", "a", false],
      ["Bash(touch b; touch b*)", "touch b; touch b", "b", false],
      ["Bash(touch c && touch c:*)", "touch c && touch c c", "c", false],
      ["Bash(truncate -s0 d | cat)", "truncate -s0 d | cat", "d", false],
      ["Bash(truncate -s0 e* 2>&1)", "truncate -s0 e 2>&1", "e", false],
      ["Bash(touch (f|g))", "touch f", "f", false],
      ["Bash(^touch h$)", "touch h", "h", false],
      ["Bash(touch i :*)", "touch i i", "i", false],
      ["Bash(touch j && touch j)", "touch j && touch j", "j", true],
      ["Bash(touch 'k && '*)", "touch 'k && 'k", "k && k", true],
    ],
  },
])("lint reports exactly the $list rules that miss their call", async ({ list, mode, cases }) => {
  const files = { [LOCAL]: JSON.stringify({ permissions: { [list]: column(cases, 0) } }, null, 1) }
  const { findings } = await lintOf(files)
  const missing = cases.filter(([, , , matches]) => !matches)
  expect(findings.map(({ line }) => cases[line - 4][0])).toEqual(column(missing, 0))
  const running = cases.filter(([, , , matches]) => matches === (list === "allow"))
  expect(await effectsOf(mode, files, column(cases, 1))).toEqual(column(running, 2).sort())
})

test("an approval that --fix mends did nothing, and then approves what was meant and no more", async () => {
  const settings = {
    [LOCAL]: json({ allowed: ["Write(out/**)", "bash(touch a)", "mcp__old__:*"] }),
  }
  const calls = [
    write("$CWD/out/w"),
    write("$CWD/w"),
    "touch a",
    "touch b",
    { tool: "mcp__old__a" },
    { tool: "mcp__re__c" },
  ]
  const { fixed } = await fixOf(settings)
  expect(await effectsOf("dontAsk", settings, calls)).toEqual([])
  expect(await effectsOf("dontAsk", fixed, calls)).toEqual(["a", "old.a", "out/w"])
})

test("WebFetch stops at a site only once --fix has written it as a domain", async () => {
  const settings = { [SETTINGS]: json({ deny: ["WebFetch(https://127.0.0.1/)"] }) }
  const server = createServer((socket) => socket.destroy())
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close())
  let reached = false
  server.on("connection", () => {
    reached = true
  })
  const input = { url: `https://127.0.0.1:${server.address().port}/`, prompt: "p" }
  const run = async (files) => {
    reached = false
    await effectsOf("bypassPermissions", files, [{ tool: "WebFetch", input }], {
      settings: { skipWebFetchPreflight: true },
    })
    return reached
  }
  expect([await run(settings), await run((await fixOf(settings)).fixed)]).toEqual([true, false])
})

test("each launcher that lint warns of runs a program that no rule names", async () => {
  const commands = {
    ...Object.fromEntries(
      ["timeout 5", "env", "nice", "nohup", "time", "stdbuf -oL", "command"].map((each) => [
        each.split(" ")[0],
        `${each} touch $`,
      ]),
    ),
    xargs: "echo $ | xargs touch",
    bash: "bash -c 'touch $'",
    sh: "sh -c 'touch $'",
    zsh: "zsh -c 'touch $'",
    node: `node -e 'require("child_process").execSync("touch $")'`,
    perl: `perl -e 'system("touch $")'`,
    npx: "npx --offline --no-update-notifier -c 'touch $'",
    npm: "npm exec --offline --no-update-notifier -c 'touch $'",
    make: "make --eval 'a:;touch $' a",
    sed: "sed -n '1e touch $' line",
  }
  const names = Object.keys(commands)
  const files = { [LOCAL]: json({ allow: names.map((name) => `Bash(${name}:*)`) }), line: "1\n" }
  expect((await lintOf(files)).findings).toHaveLength(names.length)
  const calls = [...names.map((name) => commands[name].replace("$", name)), "touch unnamed"]
  expect(await effectsOf("dontAsk", files, calls)).toEqual(names.sort())
})

test("Claude also hands any code to the launchers that a machine may lack", async () => {
  const lines = [
    ...["python3 -c", "ruby -e", "bun -e", "deno eval", "sudo", "bunx", "uvx"],
    ...["uv run", "poetry run", "pnpm dlx", "yarn exec"],
  ]
  const names = lines.map((line) => line.split(" ")[0])
  const settings = { [LOCAL]: json({ allow: names.map((name) => `Bash(${name}:*)`) }) }
  expect((await lintOf(settings)).findings).toHaveLength(names.length)
  // Stand-ins, since it is Claude's approval that is in question.
  const bin = temporaryFolder()
  for (const name of names) writeFileSync(join(bin, name), `#!/bin/sh\n: > ${name}\n`, { mode: 0o755 })
  const options = { settings: { env: { PATH: `${bin}:/usr/bin:/bin` } } }
  const calls = lines.map((line) => `${line} anything`)
  expect(await effectsOf("dontAsk", settings, calls, options)).toEqual(names.sort())
})

test("a rule that lint calls overridden approves nothing", async () => {
  const allow = [
    "Bash(touch a)",
    "Bash(touch b b)",
    "Bash(touch c)",
    "Edit(.env.example)",
    "Edit(db/d)",
    "Bash(touch e)",
  ]
  const files = {
    [LOCAL]: json({ allow }),
    [SETTINGS]: json({ ask: ["Bash(touch a)"], deny: ["Bash(touch b:*)", "Edit(./.env*)", "Edit(db/**)"] }),
  }
  const home = json({ deny: ["Bash(touch c)"] })
  const inApp = Object.entries(files).map(([name, text]) => [`app/${name}`, text])
  const { findings } = await lintOf({ ...Object.fromEntries(inApp), [SETTINGS]: home }, ["app", SETTINGS])
  expect(findings.map(({ message }) => message.split('"')[1])).toEqual(allow.slice(0, -1))
  const calls = ["touch a", "touch b b", "touch c", write("$CWD/.env.example"), write("$CWD/db/d"), "touch e"]
  expect(await effectsOf("dontAsk", { ...files, [`~/${SETTINGS}`]: home }, calls)).toEqual(["e"])
})

const DENYING = { deny: ["Bash(touch a)"] }

test.each([
  [{ cleanupPeriodDays: 0 }, true],
  [{ sandbox: { network: { httpProxyPort: null } } }, true],
  [{ defaultShell: "fish" }, true],
  [{ hooks: { PreToolUse: [{ matcher: "Bash", command: "true" }] } }, true],
  [{ _off: { PreToolUse: [{ hooks: [{ type: "command", command: "true" }] }] } }, true],
  [{ effortLevel: "newer", somethingNew: null, hooks: { Stop: [{ command: "true" }] } }, false],
])("%j voids the denials beside it: %s", async (more, voids) => {
  const files = { [SETTINGS]: json(DENYING, more) }
  const { findings } = await lintOf(files)
  expect(findings.map(({ message }) => /ignores this whole file/.test(message))).toEqual(voids ? [true] : [])
  expect(await effectsOf("bypassPermissions", files, ["touch a"])).toEqual(voids ? ["a"] : [])
})

test("--fix brings a voided file, a misspelt key and a misspelt event into effect", async () => {
  const hooks = { postToolUse: [{ hooks: [{ type: "command", command: "touch hooked" }] }] }
  const text = JSON.stringify({
    Permissions: { ...DENYING, defaultMode: "default" },
    hooks,
    defaultShell: "Bash",
  })
  const files = { [SETTINGS]: text.replace(/}$/, ",}") }
  const run = (each) => effectsOf("bypassPermissions", each, ["touch a", "touch b"])
  expect(await run(files)).toEqual(["a", "b"])
  expect(await run((await fixOf(files)).fixed)).toEqual(["b", "hooked"])
})

test("bypassPermissions in a user's settings runs a call unasked, and in an agent file does not", async () => {
  const files = { [`~/${SETTINGS}`]: json({ defaultMode: "bypassPermissions" }) }
  expect(await effectsOf(undefined, files, ["touch a"], { allowDangerouslySkipPermissions: true })).toEqual([
    "a",
  ])
  const agent = { ".claude/agents/a.md": agentFile("permissionMode: bypassPermissions") }
  expect(await effectsOf("default", agent, [start("a", [bash("touch a")])])).toEqual([])
})

test("an agent has what lint says, before and after --fix", async () => {
  const lines = {
    none: "model: inherit",
    readonly: "tools: Write\nreadonly: true",
    key: "allowed_tools: read, mcp__my.server__b, BashOutput",
    denied: "tools: Read, Write\ndisallowed-tools: write",
  }
  const names = Object.keys(lines)
  const files = Object.fromEntries(
    names.map((name) => [`.claude/agents/${name}.md`, agentFile(lines[name], name)]),
  )
  const { findings, fixed } = await fixOf(files)
  expect(findings).toHaveLength(names.length)
  const run = (each) =>
    probeClaude(
      { ...LOAD_SETTINGS, ...inMode("bypassPermissions") },
      { files: each, servers: SERVERS, calls: names.map((name) => start(name, [write(`$CWD/${name}`)])) },
    )
  expect(Object.keys((await run(files)).changed)).toEqual(names.toSorted())
  const { changed, calls } = await run(fixed)
  expect(Object.keys(changed)).toEqual(["none", "readonly"])
  expect(calls.slice(2).map(({ child }) => child.shown)).toEqual([["Read", "mcp__my_server__b"], ["Read"]])
})

test.each([
  ["skill", (name) => `.claude/skills/${name}/SKILL.md`],
  ["command", (name) => `.claude/commands/${name}.md`],
])("a %s approves its call exactly when lint finds nothing, before and after --fix", async (_, path) => {
  const page = (lines) => `---\ndescription: d\n${lines}\n---\nGo.`
  const texts = [
    page("allowed-tools: Read Bash(touch $)"),
    page("argument-hint: [a] [b]\nallowed-tools: [Read, Bash(touch $:*)]"),
    page("allowed-tools: Bash(touch $)\nhooks:\n  PreToolUse: []"),
    page("allowed_tools: Bash(touch $)"),
    page("allowedTools: bash(touch $), BashOutput"),
    page("tools: Bash(touch $)"),
    page('allowed-tools: "*"'),
    page("allowed-tools: Bash(touch $:*, ls:*)"),
    page("allowed-tools: |\n  Read\n  Bash(touch $)"),
    page("allowed-tools: Bash(touch $)\nhooks: [a]"),
    page("x: a --- b\nallowed-tools: Bash(touch $)"),
    page("x: a: b\n  c\nallowed-tools: Bash(touch $)"),
    `\n${page("allowed-tools: Bash(touch $)")}`,
    page("allowed-tools: Bash(touch $)").replaceAll("\n", "\r"),
    `\uFEFF${page("allowed-tools: Bash(touch $)").replaceAll("\n", "\r\n")}`,
  ]
  const names = texts.map((_, at) => `n${at}`)
  const files = Object.fromEntries(names.map((name, at) => [path(name), texts[at].replace("$", name)]))
  const calls = names.flatMap((skill) => [{ tool: "Skill", input: { skill } }, `touch ${skill}`])
  for (const [each, sound] of [
    [files, 4],
    [(await fixOf(files)).fixed, 6],
  ]) {
    const { findings } = await lintOf(each)
    const clean = names.filter((name) => findings.every(({ file }) => file !== path(name)))
    expect(clean).toHaveLength(sound)
    expect(await effectsOf("dontAsk", each, calls, { allowedTools: ["Skill"] })).toEqual(clean.sort())
  }
})

test("a skill's misspelt limits bind only after --fix, and a misplaced skill is not loaded", async () => {
  const page = (lines) => `---\ndescription: d\n${lines}\n---\nSECRET_${/\w+$/.exec(lines)}`
  const files = {
    ".claude/skills/a/SKILL.md": page("disable_model_invocation: true\nname: a"),
    ".claude/skills/b/SKILL.md": page("disallowed_tools: Bash(touch made)\nname: b"),
    ".claude/skills/c/SKILL.md": page("disallowedTools: Bash(touch never)\nname: c"),
    ".claude/skills/flat.md": page("name: flat"),
  }
  const { findings, fixed } = await fixOf(files)
  expect(findings).toHaveLength(3)
  const invoke = (skill) => ({ tool: "Skill", input: { skill } })
  const calls = [invoke("flat"), invoke("a"), invoke("b"), "touch made", invoke("c"), "touch never"]
  expect(await effectsOf("bypassPermissions", files, calls)).toEqual(["a", "b", "c", "made"])
  expect(await effectsOf("bypassPermissions", fixed, calls)).toEqual(["b", "c"])
})
