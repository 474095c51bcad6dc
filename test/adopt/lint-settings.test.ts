import { readFileSync } from "node:fs"
import { join } from "node:path"
import fc from "fast-check"
import { probeClaude } from "toolcrib/testing"
import { expect, test } from "vitest"
import { CLAUDE_VERSION, SETTINGS as SHAPES } from "../../dist/hosts/claude/lint/generated/settings-shape.js"
import { cleanEnv, exec, project, REPOSITORY } from "../support/project.js"
import { agentFile, lintOf, mcpJson, SETTINGS, synced } from "./support.js"

const SERVERS = {
  ".mcp.json": mcpJson("github"),
  ...synced("notes", ["search", "get_one"]),
  ...Object.fromEntries(
    ["reviewer", "explorer", "code-writer", "team-a"].map((name) => [
      `.claude/agents/${name}.md`,
      agentFile("tools:", name),
    ]),
  ),
}

const WRONG = [
  ["deny", "Write(.env)", 'error "Write(.env)" has no effect', '"Edit(.env)"'],
  ["allow", "MultiEdit(src/**)", "has no effect", '"Edit(src/**)"'],
  ["deny", "Grep(.env)", "has no effect", '"Read(.env)"'],
  ["deny", "Read(*.{pem,key})", "braces", "each name"],
  ["allow", "Read(src:*)", 'Claude skips "Read(src:*)"', '"Read(src/**)"'],
  ["deny", "mcp__githb__delete_file", 'error unknown server "githb"', 'Did you mean "github"?'],
  ["deny", "mcp__notes__serch", 'has no tool "serch"', '"mcp__notes__search"'],
  ["deny", "mcp__notes__delete_*", 'has no tool "delete_*"', ""],
  ["deny", "mcp__Google Sheets__x", "unknown tool", '"mcp__Google_Sheets__x"'],
  ["deny", "bash(rm:*)", 'wrong case in "bash"', '"Bash"'],
  ["ask", "Webfetch", "wrong case", '"WebFetch"'],
  ["deny", "Bsh", 'unknown tool "Bsh"', '"Bash"'],
  ["allow", "LS", 'retired tool "LS"', ""],
  ["deny", "Bash(rm:*", "malformed", ""],
  ["deny", "Bash()", "empty", '"Bash"'],
  ["deny", "", "empty", ""],
  ["deny", "Bash (rm:*)", "spaces", '"Bash(rm:*)"'],
  ["deny", "Write, Edit", "spaces and commas", "one rule"],
  ["deny", 3, "a rule is a string", ""],
  ["allow", "*", 'takes "*" only after', ""],
  ["allow", "mcp__*", 'takes "*" only after', ""],
  ["allow", "mcp__github__x(*)", "an MCP rule takes a scope only", '"mcp__github__x"'],
  ["deny", "mcp__github(repo:x)", "an MCP rule takes a scope only", ""],
  ["allow", "WebFetch(https://example.com/a)", "takes a domain", '"WebFetch(domain:example.com)"'],
  ["allow", "WebSearch(a*)", "no wildcard", ""],
  ["deny", "Bash(:*)", "no command", ""],
  ["deny", "Bash(rm *.log:*)", "warning", '"Bash(rm *.log)" and "Bash(rm *.log *)"'],
  ["deny", "Bash(chmod 777 *:*)", "matches only a command with that very", '"Bash(chmod 777 *)"'],
  ["deny", "Bash(curl, wget)", "not a list", "around each"],
  ["allow", "Bash(git status, git diff)", "not a list", "around each"],
  ["deny", "Bash(mkfs*:*)", "error", 'Use "Bash(mkfs*)".'],
  ["deny", "Bash(git push * :*)", "error", 'Use "Bash(git push * :**)".'],
  ["allow", "Bash(npm run :*)", "no space", 'Use "Bash(npm run *)".'],
  ["deny", "mcp__old__:*", "unknown tool", '"mcp__old__*"'],
  ["allow", "mcp__old__.*", "unknown tool", '"mcp__old__*"'],
  ["deny", "mcp__old__get:*", "unknown tool", '"mcp__old__get"'],
  ["deny", "mcp__notes__set_one", "has no tool", "Remove it"],
  ["deny", "git", 'unknown tool "git"', '"Bash(git *)"'],
  ["deny", "rm:*", "unknown tool", '"Bash(rm:*)"'],
  ["deny", "rm -rf *", "a command is not a tool", '"Bash(rm -rf *)"'],
  ["deny", "Edit|Write", "does not join names", "one rule"],
  ["deny", "Read(.env:*)", "Claude skips", '"Read(.env*)"'],
  ["deny", "Read(/home/sam/.ssh/**)", "error", '"Read(//home/sam/.ssh/**)"'],
  ["allow", "Edit(/tmp/**)", "warning", '"Edit(//tmp/**)", or "Edit(./tmp/**)"'],
  ["deny", "Write(/etc/**)", "Edit rules only", '"Edit(//etc/**)"'],
  ["deny", "Read($HOME/.ssh/**)", "no variable", '"Read(~/.ssh/**)"'],
  ["deny", "Read(**/.aws/credentials)", "does not guard ~/.aws", '"Read(~/.aws/credentials)"'],
  ["deny", "Read(file_path:*.env)", "no argument's name", '"Read(*.env)"'],
  ["deny", "Read(.*\\.env)", "no regular expression", ""],
  ["deny", "Bash(git push:main)", "with that colon", "as it is typed"],
  ["deny", "Bash(rm:-rf *)", "with that colon", ""],
  ["deny", "Bash(command:touch *)", "error", '"Bash(touch *)"'],
  ["deny", "Bash(*>.env*)", "does not stop a redirection", '"Edit(.env*)"'],
  ["allow", "Bash(npm test * 2>&1)", "takes redirections out", ""],
  ["allow", "Bash(cd web && npm *)", 'error "Bash(cd web && npm *)" has no effect', "each command"],
  ["allow", "Bash(cd web && npm test:*)", "approves no further arguments", ""],
  ["allow", "Bash(ls | wc -l)", 'splits a line at "|"', ""],
  ["allow", "Bash(git (status|diff))", "no regular expression", ""],
  ["allow", "Bash(npm run .*)", "no regular expression", ""],
  ["deny", "Bash(git push.*)", "no regular expression", ""],
  ["deny", "Bash(^rm\\s+-rf)", "no regular expression", ""],
  ["allow", "Bash(git add:*, git commit:*)", "not a list", ""],
  ...["node:*", "timeout:*", "python3 -c *", "/usr/bin/env *", "uv run *", "npx*"].map((scope) => [
    "allow",
    `Bash(${scope})`,
    `warning "Bash(${scope})" approves any program`,
    "",
  ]),
  ["deny", "Bash(touch:* --force)", 'error "Bash(touch:* --force)" has no effect', '"Bash(touch * --force)"'],
  ["deny", "Bash(git push:* --force)", "error", '"Bash(git push * --force)"'],
  ["ask", "Bash(gh pr merge:* --admin)", "error", '"Bash(gh pr merge * --admin)"'],
  ["deny", "Bash(curl:* | sh)", "error", '"Bash(curl * | sh)"'],
  [
    "deny",
    "Bash(git push:* --force:*)",
    "error",
    '"Bash(git push * --force)" and "Bash(git push * --force *)"',
  ],
  ["deny", "Bash(rm -rf:* /)", "warning", '"Bash(rm -rf * /)"'],
  ["deny", "Bash(pulumi up:* --yes)", "warning", '"Bash(pulumi up * --yes)"'],
  ["deny", "Agent(reviwer)", 'error unknown agent "reviwer"', '"reviewer"'],
  ["ask", "Task(Reviewer)", 'error unknown agent "Reviewer"', '"reviewer"'],
  ["allow", "Read(docs/**)", 'warning "Read(docs/**)" does not confine', ""],
  ["allow", "Read(**/*.md)", "does not confine", ""],
  ["allow", "Bash(git *)", 'warning "Bash(git *)" approves any program', "git status"],
  ["allow", "Bash(git:*)", "warning", "git status"],
  ["allow", "Read", 'warning "Read" also approves files outside', ""],
  ["allow", "Write(*)", "also approves files outside", '"Edit(./**)"'],
  ["allow", "Read(./docs/**)", 'warning "Read(./docs/**)" does not confine', ""],
  ["deny", "Edit", "Write still changes files", ""],
  ["deny", "Read", "Bash still runs cat", ""],
]

const FINE = {
  $schema: "https://example.com/schema.json",
  somethingNew: 1,
  agent: "of-the-user",
  disabledMcpjsonServers: ["github", "gitlab", "github-b"],
  env: { A: 1 },
  hooks: { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "x" }] }] },
  permissions: {
    allow: [
      ...["Bash(git status:*)", "Bash(git diff *)", "Bash(echo (a))", "Bash(mkdir -p bin*)", "Bash(gitk:*)"],
      ...[
        "Bash(npm run test:* --x)",
        "Bash(grep 'a|b:*' c)",
        "Bash(yarn test:* --x)",
        "Bash(curl localhost:*/a)",
        "Bash(docker run node:* a)",
      ],
      ...[
        "Agent(reviewer)",
        "Agent(team-b)",
        "Agent(code:writer)",
        "Read(../a/**)",
        "Read(**)",
        "mcp__github__x",
      ],
      ...[
        "Bash(cd web && npm test)",
        "Bash(cut -d, -f1)",
        "Bash(gh pr view --json title,body)",
        "Bash(git add .*)",
        "Bash(ls *.*)",
        "Bash(node scripts/a.js *)",
        "Bash(nodemon:*)",
      ],
      ...[
        "Bash(git commit -m 'a; b'*)",
        "Bash(find . -exec ls {} \\; *)",
        "Bash(gh api https://a.com/*)",
        "Bash(scp a:/b .)",
      ],
      ...[
        "Bash(npm run test:unit)",
        "Bash(command -v:*)",
        "Bash(C:/bin/x.exe *)",
        "Bash(.\\scripts\\build *)",
      ],
      ...[
        "Edit(/src/**)",
        "Edit(/lib/**)",
        "Edit(./src/**)",
        "Read(~/.zshrc)",
        "Read(//tmp/**)",
        "WebSearch",
        "WebFetch(domain:example.com)",
      ],
      ...[
        "Task",
        "Agent(Explore)",
        "Skill(commit)",
        "mcp__github",
        "mcp__notes__*",
        "mcp__notes__get_*",
        "mcp__other__x",
      ],
    ],
    ask: ["Bash(git push:*)"],
    deny: [
      "Read(.env*)",
      "Bash(curl * | bash)",
      ...[
        "Bash(rm -rf /*:*)",
        "Bash(rm -rf ~/*:*)",
        "Bash(rm -rf .*)",
        "Bash(mkfs.*)",
        "Bash(:(){ :|:& };:*)",
      ],
      ...["Bash(run_in_background:true)", "Bash(timeout:600000)", "Bash(echo x > y)", "Bash(bash <(curl *)"],
      ...["Read(.*)", "Read(**/.ssh/**)", "Read(~/.ssh/**)", "Read(/generated/**)", "Read(.docker/**)"],
      "Note*",
      "mcp__*__drop",
      "mcp__github__x(repo:y)",
      "Edit",
      "Write(*)",
    ],
    defaultMode: "auto",
    "// deny": "why",
  },
}

const numbered = (texts) => Object.fromEntries(texts.map((text, at) => [`.claude/settings.${at}.json`, text]))
const toldOf = (findings, at) =>
  findings
    .filter(({ file }) => file === `.claude/settings.${at}.json`)
    .map((each) => [`${each.line}:${each.column} ${each.severity} ${each.message}`, each.hint])

test("each wrong rule is told once, with its place and its fix", async () => {
  const texts = WRONG.map(([list, rule]) => JSON.stringify({ permissions: { [list]: [rule] } }, null, 2))
  const { findings } = await lintOf({ ...SERVERS, ...numbered(texts) })
  for (const [at, [, rule, told, hint]] of WRONG.entries()) {
    expect
      .soft(toldOf(findings, at), String(rule))
      .toEqual([[expect.stringContaining(told), expect.stringContaining(hint)]])
    expect.soft(toldOf(findings, at)[0]?.[0]).toMatch(/^4:7 /)
  }
})

test("each wrong key or value is told once, with its place and its fix", async () => {
  const cases = [
    ['{ // no\n"permissions": {} }', "1:3 error JSON has no comments, so Claude ignores this whole file", ""],
    ['{ "permissions": { "deny": ["Bash",\n] } }', "1:35 error JSON has no trailing commas", ""],
    ["{ 'permissions': {} }", "1:3 error this is not JSON", ""],
    ["[]", "1:1 error expected an object", ""],
    ['{ "allowedTools": [] }', '1:3 error wrong key "allowedTools"', '"allow" inside "permissions"'],
    ['{ "agent": "reviwer" }', '1:12 error unknown agent "reviwer", so the session has every', '"reviewer"'],
    ['{ "disabledMcpjsonServers": ["githb"] }', '1:30 error unknown server "githb"', '"github"'],
    ['{ "enabledMcpjsonServers": "githb" }', '1:28 error unknown server "githb"', '"github"'],
    ...[
      ["mcp__github__get", "mcp__github"],
      ["mcp__github__get", "mcp__github__*"],
      ["mcp__github__get", "mcp__*__g*t"],
      ["mcp__github__*", "mcp__github"],
      ["mcp__github", "mcp__*"],
      ["Bash(ls)", "Bash(*)"],
      ["Task", "Agent"],
    ].map(([allow, deny]) => [
      JSON.stringify({ permissions: { allow: [allow], deny: [deny] } }),
      `error "${allow}" has no effect: "${deny}" is denied`,
      "",
    ]),
    ['{ "deny": [] }', "1:3 error wrong key", '"deny" inside'],
    ['{ "permission": {} }', "1:3 error wrong key", '"permissions"'],
    ['{ "mcpServers": {} }', "1:3 error wrong key", ".mcp.json"],
    ['{ "permissions": { "denied": [] } }', "1:20 error wrong key", '"deny"'],
    ['{ "permissions": { "Deny": [] } }', "1:20 error wrong key", '"deny"'],
    ['{ "permissions": { "bash": [] } }', "1:20 warning unknown key", ""],
    ['{ "permissions": { "deny": ["Bash"], "deny": [] } }', '1:20 error "deny" is set again', ""],
    [
      '{ "permissions": { "deny": "Bash" } }',
      '1:28 error permissions.deny cannot be "Bash", so Claude ignores',
      "a list",
    ],
    [
      '{ "permissions": { "defaultMode": "ask" } }',
      "1:35 warning permissions.defaultMode cannot be",
      '"dontAsk"',
    ],
    ['{ "permissions": { "defaultMode": "dont-ask" } }', "1:35 error", 'Write "dontAsk".'],
    [
      '{ "permissions": { "defaultMode": "bypassPermissions" } }',
      '1:35 warning "bypassPermissions" runs',
      "",
    ],
    ['{ "cleanupPeriodDays": 0 }', "1:24 error cleanupPeriodDays cannot be 0", "a whole number from 1"],
    [
      '{"sandbox":{"network":{"httpProxyPort":null}}}',
      "error sandbox.network.httpProxyPort cannot be null",
      "a number",
    ],
    ['{"hooks":{"PreToolUse":[{"command":"x"}]}}', 'error hooks.PreToolUse[0] has no "hooks"', "a list"],
    [
      '{"hooks":{"PreToolUse":[{"hooks":[{"type":"newer"}]}]}}',
      "warning hooks.PreToolUse[0].hooks[0].type",
      '"http"',
    ],
    ['{ "_off": { "PreToolUse": [{}] } }', '1:3 error "_off" holds hooks', ""],
    ['{ "hooks": { "postToolUse": [] } }', "1:14 error wrong key", '"PostToolUse"'],
    ['{ "sandbox": { "enable": true } }', "1:16 warning unknown key", '"enabled"'],
    ['{ "models": [] }', "1:3 warning unknown key", '"model"'],
    ...[
      ["Bash(git push origin main)", "Bash(git push:*)"],
      ["Bash(rm -rf dist:*)", "Bash(rm -rf *)"],
      ["Read(.env.example)", "Read(./.env*)"],
      ["Edit(./db/seed.sql)", "Edit(db/**)"],
    ].map(([allow, deny]) => [
      JSON.stringify({ permissions: { allow: [allow], deny: [deny] } }),
      `error "${allow}" has no effect: "${deny}" is denied`,
      "narrow",
    ]),
    [
      '{ "permissions": { "allow": ["Bash(ls)"], "deny": ["Bash"] } }',
      '1:30 error "Bash(ls)" has no effect: "Bash" is denied',
      "",
    ],
  ]
  const { findings } = await lintOf({ ...SERVERS, ...numbered(cases.map(([text]) => text)) })
  for (const [at, [text, told, hint]] of cases.entries())
    expect
      .soft(toldOf(findings, at), text)
      .toEqual([[expect.stringContaining(told), expect.stringContaining(hint)]])
})

test("sound settings raise no alarm, however they are saved", async () => {
  const text = JSON.stringify(FINE, null, "\t")
  const texts = [
    text,
    `\uFEFF${text.replaceAll("\n", "\r\n")}`,
    Buffer.from(`\uFEFF${text}`, "utf16le"),
    "",
    "{}",
  ]
  expect(await lintOf({ ...SERVERS, ...numbered(texts) })).toMatchObject({
    code: 0,
    findings: [],
    unknownServers: ["other"],
  })
})

test("no key that the SDK declares is called wrong", async () => {
  const types = readFileSync(join(REPOSITORY, "node_modules/@anthropic-ai/claude-agent-sdk/sdk.d.ts"), "utf8")
  const [settings] = /^export declare interface Settings \{.*?^\}/ms.exec(types)
  const [permissions] = /^ {4}permissions\?: \{.*?^ {4}\}/ms.exec(settings)
  const keys = (text, pattern) =>
    Object.fromEntries([...text.matchAll(pattern)].map(([, key]) => [key, null]))
  const all = { ...keys(settings, /^ {4}(\w+)\?:/gm), permissions: keys(permissions, /^ {8}(\w+)\?:/gm) }
  expect(Object.keys(all).length).toBeGreaterThan(100)
  const { findings } = await lintOf({ [SETTINGS]: JSON.stringify(all) })
  expect(findings.filter(({ message }) => / key /.test(message))).toEqual([])
})

/** The permissions that the SDK's own reader makes of each text. */
async function loadedBySdk(texts) {
  const user = project({ "texts.json": JSON.stringify(texts), [SETTINGS]: "" })
  const script = `import { readFileSync, writeFileSync } from "node:fs"
    import { resolveSettings } from "@anthropic-ai/claude-agent-sdk"
    const [cwd] = process.argv.slice(1), loaded = []
    for (const text of JSON.parse(readFileSync(cwd + "/texts.json", "utf8"))) {
      writeFileSync(cwd + "/${SETTINGS}", text)
      loaded.push((await resolveSettings({ cwd, settingSources: ["project"] })).effective.permissions)
    }
    console.log(JSON.stringify(loaded))`
  const args = ["--input-type=module", "-e", script, user.root]
  return JSON.parse(
    (await exec(process.execPath, args, { cwd: REPOSITORY, env: cleanEnv(user.root) })).stdout,
  )
}

test("what lint knows of settings is from the installed SDK; if not, run scripts/settings-shape.js", () => {
  const sdk = readFileSync(
    join(REPOSITORY, "node_modules/@anthropic-ai/claude-agent-sdk/package.json"),
    "utf8",
  )
  expect(CLAUDE_VERSION).toBe(JSON.parse(sdk).claudeCodeVersion)
})

test("lint says that a file is ignored exactly when the SDK ignores it", async () => {
  const values = [null, true, 0, 1.5, "x", [], [3], {}]
  const guard = { PreToolUse: [{ hooks: [{ type: "command", command: "x" }] }] }
  const each = (shapes, value) => Object.keys(shapes).map((key) => ({ [key]: value }))
  const all = values.flatMap((value) => [
    ...each(SHAPES, value),
    ...each(SHAPES.permissions.keys, value).map((permissions) => ({ permissions })),
    ...each(SHAPES.sandbox.keys.network.keys, value).map((network) => ({ sandbox: { network } })),
    { hooks: { PreToolUse: value } },
    { hooks: { PostToolUse: value } },
    { hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "x", timeout: value }] }] } },
    { hooks: { PreToolUse: [{ hooks: [{ type: value }] }] } },
    { PreToolUse: value },
  ])
  const misplaced = [{ hook: guard }, { permissions: { hooks: guard } }, { hooks: guard.PreToolUse }]
  const texts = [
    ...fc.sample(fc.constantFrom(...all), {
      seed: Number(process.env.SEED ?? 1),
      numRuns: Number(process.env.RUNS ?? 400),
    }),
    ...[
      ...misplaced,
      { hooks: { matcher: "", ...guard.PreToolUse[0] } },
      { mcpServers: guard },
      { hooks: guard },
    ],
  ].map((settings) => JSON.stringify({ permissions: {}, ...settings }))
  const [loaded, { findings }] = [await loadedBySdk(texts), await lintOf(numbered(texts))]
  const ignored = texts.filter((_, at) =>
    toldOf(findings, at).some(([told]) => /ignores this whole file/.test(told)),
  )
  expect(ignored).toEqual(texts.filter((_, at) => loaded[at] === null))
})

const LOCAL = ".claude/settings.local.json"
const rules = (permissions, more) => JSON.stringify({ permissions, ...more })

test.each([
  [{ deny: ["Bash(curl:*)"] }, { allow: ["Bash(curl a)"] }, [`${LOCAL} error`, "is denied in settings.json"]],
  [{ ask: ["WebSearch"] }, { allow: ["WebSearch"] }, [`${LOCAL} error`, "is under ask in settings.json"]],
  [
    { allow: ["WebSearch"] },
    { deny: ["WebSearch"] },
    [`${SETTINGS} warning`, "denied in settings.local.json"],
  ],
  [{ deny: ["Bash(curl a)"] }, { allow: ["Bash(curl:*)"] }, undefined],
  [{ deny: ["Bash(git push:*)"] }, { allow: ["Bash(git push-x)"] }, undefined],
  [{ deny: ["Edit(.env*)", "Edit(!.env.example)"] }, { allow: ["Edit(.env.example)"] }, undefined],
  [{ deny: ["Write"] }, { deny: ["Edit"] }, undefined],
])("shared %j beside local %j", async (shared, local, told) => {
  const { findings } = await lintOf({ [`app/${SETTINGS}`]: rules(shared), [`app/${LOCAL}`]: rules(local) }, [
    "app",
  ])
  expect(findings.map(({ file, severity, message }) => [`${file} ${severity}`, message])).toEqual(
    told ? [[`app/${told[0]}`, expect.stringContaining(told[1])]] : [],
  )
})

test("a file that Claude ignores overrides nothing, and one that was not named still does", async () => {
  const beside = async (more) =>
    (
      await lintOf(
        { [SETTINGS]: rules({ deny: ["WebSearch"] }, more), [LOCAL]: rules({ allow: ["WebSearch"] }) },
        [LOCAL],
      )
    ).code
  expect([await beside({}), await beside({ cleanupPeriodDays: 0 })]).toEqual([1, 0])
})

test("the user's own settings count only when they are named", async () => {
  const user = project({
    [SETTINGS]: rules({ deny: ["WebSearch"] }),
    [`app/${SETTINGS}`]: rules({ allow: ["WebSearch"] }),
  })
  expect((await user.toolcrib(["lint", "app"])).stdout).toContain("No problems")
  expect((await user.toolcrib(["lint", "app", ".claude"])).stdout).toContain(
    "denied in ~/.claude/settings.json",
  )
})

test("a path that the project has is the project's", async () => {
  const deny = ["Read(/etc/app.conf)", "Read(.aws/**)"]
  expect((await lintOf({ [SETTINGS]: rules({ deny }), "etc/app.conf": "", ".aws/x": "" })).findings).toEqual(
    [],
  )
})

test("the SDK skips each rule that lint says it skips, and keeps each sound one", async () => {
  const skipped = WRONG.map(([list, rule]) => JSON.stringify({ permissions: { [list]: [rule] } }))
  const { findings } = await lintOf(numbered(skipped))
  const [fine, ...loaded] = await loadedBySdk([JSON.stringify(FINE), ...skipped])
  expect(fine).toMatchObject(FINE.permissions)
  const said = WRONG.flatMap(([list], at) =>
    /Claude skips/.test(toldOf(findings, at)[0]?.[0]) ? loaded[at][list] : [],
  )
  expect(said).toEqual([])
  expect(findings.filter(({ message }) => /Claude skips/.test(message)).length).toBeGreaterThan(10)
})

test.each([
  ["Write(.env)", { ".env": "x" }],
  ["Edit(.env)", {}],
])("on the real SDK, a write to .env under deny %s changes %j", async (rule, expected) => {
  const { changed } = await probeClaude(
    {
      settingSources: ["project"],
      permissionMode: "bypassPermissions",
      allowDangerouslySkipPermissions: true,
    },
    {
      files: { [SETTINGS]: JSON.stringify({ permissions: { deny: [rule] } }) },
      calls: [{ tool: "Write", input: { file_path: "$CWD/.env", content: "x" } }],
    },
  )
  expect(changed).toEqual(expected)
})
