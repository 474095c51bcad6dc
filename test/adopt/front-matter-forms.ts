import fc from "fast-check"

// Ways in which people write an agent file, good and bad.

const DESCRIPTIONS = [
  "d",
  "Use it: when x",
  "Examples:\\n<example>user: 'hi'</example>",
  '"quoted: text"',
  '"a" b: c',
  "'a': b 'c'",
  "`code` first",
  "a # comment",
  "a: b # comment",
  "a --- b",
  ">\n  folded\n  text",
  "|\n  literal: text",
  "one\n  two",
  "Use: when\n  more",
  "Examples:",
  "a\0",
  "user: hi ".repeat(80),
  "[a]",
]

const TOOLS = [
  "tools: Read",
  "tools: Read, Grep",
  "tools: Read Grep,Glob,",
  "tools:   Read ,  mcp__s__a  ",
  'tools: "Read, Edit"',
  "tools: 'Read' # Bash",
  "tools: Read # Bash",
  "tools: Read,\n  Grep",
  "tools: [Read, Grep]",
  'tools: ["Read", "mcp__s"] # Bash',
  "tools: [Read,\n  Grep]",
  "tools: [\n  Read,\n  Grep,\n]",
  "tools: [\n  Read, # why\n  # note\n  LS, # why\n  KillBash\n]",
  "tools: [Read, # why\n  LS]",
  "tools: # note\n  Read, LS",
  "tools:\n  - Read\n  - Grep",
  "tools:\n- Read # why\n# note\n- 'Edit'",
  "tools:\n\t- Read\n\t- LS",
  "tools: # note\n  - Read",
  "tools:\n  - Read, Grep\n  - 3",
  "tools: >\n  Read,\n  Grep",
  "tools: |\n  Read\n  Grep",
  "tools: []",
  'tools: ""',
  "tools:",
  "tools: true",
  "tools:\n  Read: true",
  "tools: *",
  'tools: "*"',
  "tools: Read, *",
  "tools: read, Grep",
  "tools: Read; Grep",
  "tools: Bash(git add, x), Read",
  "tools: Grep, Bash(git, Read",
  "tools: Bash (git), Bash(a (b) c)",
  "tools: KillBash, Task(x)",
  "tools: Read, mcp__s__*",
  "tools: Read, mcp__*, mcp__s__a*, s.a, mcp__s__c",
  "tools: Read\ntools: Grep",
  '"tools" : Read',
  "tools:Read",
  "base: &base Read\ntools: *base",
  "base: &base\n  tools: Read\n<<: *base",
  "allowed_tools: Read",
  "Tools: Read",
]

const OTHERS = [
  "model: inherit",
  "",
  "# a comment",
  "# ---- a rule",
  "argument-hint: [a] [b]",
  "metadata:\n  role: support",
  "metadata:\n\trole: support",
  "color: red # why",
  "memory: project",
  "memory: true",
  "hooks: 3",
  "disallowedTools: Grep, Bash(rm:*)",
  "disallowedTools: [mcp__s__a, Task, Write]",
  "disallowedTools: mcp__*",
  "disallowedTools: mcp__s, Re*",
  "disallowedTools: Read, *",
  "disallowed-tools: Read",
]

const SAVINGS = [
  ...Array(5).fill((text) => text),
  ...Array(3).fill((text) => text.replaceAll("\n", "\r\n")),
  (text) => `\uFEFF${text}`,
  (text) => text.replaceAll("\n", " \n"),
  (text) => text.replace(/\nBody.\n$/, ""),
  (text) => `\n${text}`,
]

const any = (items) => fc.noBias(fc.constantFrom(...items))

/** A function from an agent's name to its file. */
export const agentForms = fc
  .tuple(fc.oneof(fc.constant("d"), any(DESCRIPTIONS)), any(TOOLS), any(OTHERS), fc.boolean(), any(SAVINGS))
  .map(([description, tools, other, toolsFirst, save]) => (name) => {
    const rest = toolsFirst ? [tools, other] : [other, tools]
    return save(["---", `name: ${name}`, `description: ${description}`, ...rest, "---", "Body.\n"].join("\n"))
  })
