import { expect, test } from "vitest"
import { lintOf, mcpJson } from "./support.js"

const page = (lines) => `---\ndescription: d\n${lines}\n---\nBody.\n`
const KINDS = [
  ["skill", (name) => `.claude/skills/${name}/SKILL.md`],
  ["command", (name) => `.claude/commands/team/${name}.md`],
]
const filesOf = (texts, path) => ({
  ".mcp.json": mcpJson("github"),
  ...Object.fromEntries(texts.map((text, at) => [path(`n${at}`), text])),
})

/** A file, then the place, severity, message and hint of its one finding. */
const WRONG = [
  [page("allowed_tools: Read"), '3:1 error wrong key "allowed_tools"', 'Write "allowed-tools"'],
  [page("tools: Read"), '3:1 error wrong key "tools"', 'Write "allowed-tools"'],
  [page("disallowed_tools: Bash"), "3:1 error wrong key", '"disallowed-tools"'],
  [page("disableModelInvocation: true"), "3:1 error wrong key", '"disable-model-invocation"'],
  [page("allowed-tools: Read\nallowed-tools: Grep"), '3:1 error "allowed-tools" is set again', "Merge"],
  [page("allowed-tools: Read, LS"), '3:22 error retired tool "LS"', "Glob"],
  [page("allowed-tools:\n  - bash(ls:*)"), '4:5 error wrong case in "bash"', '"Bash"'],
  [page("allowed-tools: Read mcp__githb__x"), '3:21 error unknown server "githb"', '"github"'],
  [page("allowed-tools: Bash(git add:*, git commit:*)"), "not a list", ""],
  [page("allowed-tools: Bash(git:*)"), '3:16 warning "Bash(git:*)" approves any program', ""],
  [page('allowed-tools: "*"'), '3:17 error Claude skips "*"', ""],
  [page("allowed-tools: |\n  Read\n  Grep"), "as one name", "commas"],
  [page("allowed-tools: true"), "3:1 error Claude reads no tool from true", ""],
  [page("x: a: b\nallowed-tools: Read # to look around"), "4:21 error Claude reads this comment", ""],
  [page("disallowed-tools: Write(.env)"), '3:19 error "Write(.env)" has no effect', '"Edit(.env)"'],
  [page("allowed-tools: Read\nhooks: [a]"), "4:1 error these hooks are malformed", ""],
  [page("x: a --- b\nallowed-tools: Read"), '3:6 error this "---" ends the front matter', ""],
  [page("x: a: b\n  c\nallowed-tools: Read"), "error Claude reads none of this front matter", ""],
  [`\n${page("allowed-tools: Read")}`, "1:1 error Claude reads none of this front matter", "first line"],
  ["---\nallowed-tools: Read\n\nBody.\n", 'no "---" closes it', ""],
]

const FINE = [
  "Just a prompt.\n",
  "",
  `# How to write one\n\n\`\`\`\n${page("allowed-tools: nope")}\`\`\`\n`,
  page("name: x\nargument-hint: [a] [b]\nallowed-tools: Read, Glob, Write, Bash, Task, Read(docs/**)"),
  page("allowed-tools: Bash(git status:*) Bash(gh pr view *) mcp__github__get_*"),
  page("allowed-tools: [Bash(npm test), Edit(src/**)]\ndisable-model-invocation: true"),
  page("allowed-tools: Bash(node $CLAUDE_PROJECT_DIR/a.js *), Edit($CLAUDE_PROJECT_DIR/out/**)"),
  page("allowed-tools:\ndisallowedTools: Bash\nmetadata:\n  tools: x"),
  page("x: a: b\n  c"),
  page("x: a --- b"),
]

test.each(KINDS)("each mistake in a %s is told once, with its place and its fix", async (_, path) => {
  const texts = WRONG.map(([text]) => text)
  const { findings } = await lintOf(filesOf(texts, path))
  for (const [at, [text, told, hint]] of WRONG.entries()) {
    const found = findings
      .filter(({ file }) => file === path(`n${at}`))
      .map((each) => [`${each.line}:${each.column} ${each.severity} ${each.message}`, each.hint])
    expect.soft(found, text).toEqual([[expect.stringContaining(told), expect.stringContaining(hint)]])
  }
})

test.each(KINDS)("a sound %s raises no alarm, however it is saved", async (_, path) => {
  const texts = [...FINE, ...FINE.map((text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`)]
  const { findings, files, skipped } = await lintOf(filesOf(texts, path))
  expect({ findings, files: files.length, skipped }).toEqual({
    findings: [],
    files: texts.length,
    skipped: [],
  })
})

test("a skill where Claude does not look is an error, and notes are not", async () => {
  const { findings, skipped } = await lintOf({
    ".claude/skills/flat.md": page(""),
    ".claude/skills/low/skill.md": page(""),
    ".claude/skills/README.md": "Notes.",
    ".claude/skills/a/SKILL.md": page(""),
    ".claude/skills/a/reference.md": page("tools: x"),
  })
  expect(findings.map(({ file, hint }) => `${file} ${hint}`)).toEqual([
    ".claude/skills/flat.md Give it a folder of its own, as SKILL.md.",
    ".claude/skills/low/skill.md Rename it to SKILL.md.",
  ])
  expect(skipped).toEqual([".claude/skills/README.md"])
})

test.each([
  [".claude/skills/a/SKILL.md", [".claude/skills", ".claude/skills/a"]],
  [".claude/skills/agents/SKILL.md", [".claude/skills/agents"]],
  [".claude/commands/agents/a.md", [".claude/commands", ".claude/commands/agents"]],
  ["plugin/skills/a/SKILL.md", ["plugin", "plugin/skills"]],
  ["plugin/commands/a.md", ["plugin", "plugin/commands"]],
  ["anywhere/SKILL.md", ["anywhere"]],
])("%s is read as a skill, by its own path and by %j", async (file, folders) => {
  for (const path of [file, ...folders]) {
    const { findings } = await lintOf({ [file]: page("name: a\nallowed-tools: Bash(ls:*), Raed") }, [path])
    expect(findings, path).toMatchObject([{ file, hint: 'Did you mean "Read"?' }])
  }
})
