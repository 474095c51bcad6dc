import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { project } from "../support/project.js"
import { agentFile, mcpJson, SETTINGS } from "./support.js"

const json = (permissions) => JSON.stringify({ permissions })
const skill = (lines) => `---\ndescription: d\n${lines}\n---\nallowed_tools: read\n`

/** Each text after --fix, and whether a second run had anything left to do. */
async function fix(texts, path) {
  const user = project({
    ".mcp.json": mcpJson("github"),
    ...Object.fromEntries(texts.map((text, at) => [path(at), text])),
  })
  await user.toolcrib(["lint", "--fix"])
  const { findings } = JSON.parse((await user.toolcrib(["lint", "--format", "json"])).stdout)
  expect(findings.filter(({ fixable }) => fixable)).toEqual([])
  return texts.map((_, at) => user.read(path(at)))
}

/** A case without a second text must stay as it is. */
async function expectFixes(cases, path, wrap) {
  const saves = [(text) => text, (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`]
  const all = saves.flatMap((save) => cases.map(([before, after = before]) => [save, before, after]))
  const textsOf = (side) => all.map((each, at) => each[0](wrap(each[side], `n${at}`)))
  expect(await fix(textsOf(1), path)).toEqual(textsOf(2))
}

test("in settings it applies what is certain, and nothing else", async () => {
  const deny = (...rules) => json({ deny: rules })
  const cases = [
    [deny("Write(.env)", "bash(rm:*)", "Bash (ls)"), deny("Edit(.env)", "Bash(rm:*)", "Bash(ls)")],
    [deny("Write(/etc/**)", "Read($HOME/a)"), deny("Edit(//etc/**)", "Read(~/a)")],
    [deny("Write(a)", "Edit(a)", "MultiEdit(a)", "BashOutput"), deny("Edit(a)")],
    [deny("", "TaskOutput"), deny()],
    [deny("mcp__old__:*", "mcp__my.server__x"), deny("mcp__old__*", "mcp__my_server__x")],
    [deny('Bash(command:echo "a")', "Bash(curl:* | sh)"), deny('Bash(echo "a")', "Bash(curl * | sh)")],
    [json({ allow: ["WebFetch(https://a.com/*)"] }), json({ allow: ["WebFetch(domain:a.com)"] })],
    [
      json({ denied: ["Write(a)"], defaultMode: "DontAsk" }),
      json({ deny: ["Edit(a)"], defaultMode: "dontAsk" }),
    ],
    ['{\n\t"a": [1,",]",\n\t] ,\n}\n', '{\n\t"a": [1,",]"\n\t] \n}\n'],
    [
      '{ "permissions": { "deny": [\n  "Edit(a)",\n\n  "Write(a)",\n  "WebSearch"\n] } }',
      '{ "permissions": { "deny": [\n  "Edit(a)",\n\n  "WebSearch"\n] } }',
    ],
    [
      '{ "permissions": { "deny": [ // why\n "Write(a)", "BashOutput" ] } }',
      '{ "permissions": { "deny": [ // why\n "Edit(a)", "BashOutput" ] } }',
    ],
    [deny("Raed(a)", "mcp__githb", "git", "grep", "Grep(a)", "MultiEdit", "Bash()", "mcp__github(a:b)")],
    [deny("Bash(git push:main)", "Bash(git push * :*)", "Bash(rm *.log:*)", "Bash(*>.env*)", "Edit(/tmp/a)")],
    [deny("Read(**/.aws/credentials)", "mcp__old__get:*", "WebFetch(https://a.com/admin)")],
    [json({ allow: ["read", "bash(node:*)", "Bash(git log:* --oneline)", "WebFetch(a.com:81)"] })],
    [json({ allow: ["Edit(src/a)"], deny: ["Write(src/**)"] })],
    [json({ allow: ["Edit(src/a)"], deny: ["edit"] })],
    [deny("Edit(.env*)", "Write(.env.*)", "Write(!.env.example)")],
    [json({ ask: ["Edit(db/**)"], deny: ["Write(db/**)"] })],
    [json({ default_mode: "plan" }), json({ defaultMode: "plan" })],
    [json({ default_mode: "bypassPermissions" })],
    [json({ defaultMode: "BypassPermissions" })],
    ['{ "permission": { "defaultMode": "bypassPermissions" } }'],
    [json({ denied: "Bash" })],
    [json({ denied: ["a"], deny: [] })],
  ]
  await expectFixes(
    cases,
    (at) => `.claude/settings.${at}.json`,
    (text) => text,
  )
})

test("in agent files it applies what is certain, and nothing else", async () => {
  const cases = [
    ["allowed_tools: read,  grep # why", "tools: Read,  Grep # why"],
    ["tools: Glob, LS, Read, BashOutput, TaskOutput", "tools: Glob, Read"],
    ["tools: ['BashOutput', \"Read\"]", 'tools: ["Read"]'],
    ["tools:\n  # note\n  - BashOutput\n  - Read", "tools:\n  # note\n  - Read"],
    ["tools: Read\ndisallowed-tools: bash", "tools: Read\ndisallowedTools: Bash"],
    ["tools:\n  - BashOutput # why\n  - Read"],
    ["tools: BashOutput"],
    ["tools: LS, Raed, bash(git:*), agent, Bash(ls)"],
    ["allowed_tools: Read\nTools: Grep"],
    ["tool: cursor"],
    ["tools: Read\npermission-mode: plan", "tools: Read\npermissionMode: plan"],
    ["tools: Edit\npermission-mode: acceptEdits"],
    ["tools: edit\npermission-mode: acceptEdits", "tools: Edit\npermission-mode: acceptEdits"],
    ["tools: Read\npermission_mode: auto"],
    ["tools: Bash\ndisallowed_tools: Write, Bash(rm:*)"],
    ["tools: Read\nmcp-servers:\n  - x:\n      command: x"],
  ]
  await expectFixes(cases, (at) => `.claude/agents/${at}.md`, agentFile)
})

test("in skills it applies what is certain, and nothing else", async () => {
  const cases = [
    ["allowed_tools: bash(ls:*) Write(out/**)", "allowed-tools: Bash(ls:*) Edit(out/**)"],
    ["allowed-tools: [Read, BashOutput]", "allowed-tools: [Read]"],
    ["disableModelInvocation: true", "disable-model-invocation: true"],
    ["tools: Bash"],
  ]
  await expectFixes(cases, (at) => `.claude/skills/${at}/SKILL.md`, skill)
})

test("in a user's own settings, the project's folder does not become a path in ~/.claude", async () => {
  const file = `home/${SETTINGS}`
  const user = project({ [file]: json({ deny: ["Read($CLAUDE_PROJECT_DIR/a)", "Read($HOME/b)"] }) })
  const { stdout } = await user.toolcrib(["lint", "--fix", file], { env: { HOME: join(user.root, "home") } })
  expect(user.read(file)).toBe(json({ deny: ["Read($CLAUDE_PROJECT_DIR/a)", "Read(~/b)"] }))
  expect(stdout).toContain('Use "Read(./a)".')
})

test("it says what it fixed, and exits by what is left", async () => {
  const user = project({ [SETTINGS]: json({ deny: ["Write(a)"] }) })
  expect(await user.toolcrib(["lint", "--fix"])).toEqual({
    code: 0,
    stderr: "",
    stdout: `.claude/settings.json:1:25  fixed: "Write(a)" has no effect: Claude checks paths against Edit rules only
  Use "Edit(a)".

Fixed 1. No problems in 1 file.
`,
  })
  user.write({ [SETTINGS]: json({ deny: ["Write(a)", "Raed"] }) })
  const { code, stdout } = await user.toolcrib(["lint", "--fix", "--format", "json"])
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({
    code: 1,
    fixed: [{ file: SETTINGS, hint: 'Use "Edit(a)".' }],
    findings: [{ hint: 'Did you mean "Read"?' }],
  })
})

test("it replaces a file whole, and keeps its mode, its encoding and a link to it", async () => {
  const wide = (rules) => Buffer.from(`\uFEFF${json({ deny: rules })}`, "utf16le")
  const user = project({ [SETTINGS]: wide(["Write(é)", "BashOutput"]) })
  const [file, link] = [join(user.root, SETTINGS), join(user.root, ".claude/settings.a.json")]
  chmodSync(file, 0o600)
  symlinkSync("settings.json", link)
  const before = statSync(file)
  expect((await user.toolcrib(["lint", "--fix"])).code).toBe(0)
  expect(readFileSync(file)).toEqual(wide(["Edit(é)"]))
  expect(statSync(file).mode).toBe(before.mode)
  expect(statSync(file).ino).not.toBe(before.ino)
  expect(lstatSync(link).isSymbolicLink()).toBe(true)
  expect(readdirSync(join(user.root, ".claude"))).toHaveLength(2)
})

test("it leaves alone a file that it could not write back byte for byte, and says so", async () => {
  const latin1 = Buffer.from(json({ deny: ["Write(é)"] }), "latin1")
  const user = project({ [SETTINGS]: latin1, ".claude/settings.local.json": json({ deny: ["Write(a)"] }) })
  const { code, stdout } = await user.toolcrib(["lint", "--fix"])
  expect(code).toBe(1)
  expect(stdout).toContain("settings.json  warning: --fix left this file alone, since it is not UTF-8")
  expect(readFileSync(join(user.root, SETTINGS))).toEqual(latin1)
  expect(user.read(".claude/settings.local.json")).toContain("Edit(a)")
})
