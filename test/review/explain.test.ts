import { expect, test } from "vitest"
import { project } from "../support/project.js"
import { config, TEAM } from "./policies.js"

const LEVELS = {
  "on.json": '{ "enabled": ["github.*", "notes.create", "Write"] }',
  "off.json": '{ "name": "repo", "disabled": ["mcp__notes__create", "Bash"] }',
  "only.json": '{ "only": ["Read"] }',
  "bare.json": '{ "includeDefaults": false }',
  "full.json": '{ "includeDefaults": true }',
  "apps.json": '{ "requiredApps": ["Linear"] }',
  "saved.json": '\uFEFF{\r\n  "enabled": ["notes.create"]\r\n}\r\n\r\n',
  "key.json": '{ "disable": ["Read"] }',
  "typo.json": '{ "disabled": ["github.deleteRep"] }',
  "broken.json": "{ disabled: [] }",
}
const explain = (line, text = TEAM) =>
  project({ "toolcrib.config.ts": text, ...LEVELS }).toolcrib(["explain", ...line.split(/ (?![^{]*})/)])

test.each([
  ["reviewer Grep --input {}", "allow", ["role: it is in the agent's role", "limit: files within"]],
  ['reviewer Read --input {"file_path":"a/.env"}', "deny", ["role", 'except "**/.env"']],
  ["implementer Bash", "limited", ["role", 'the commands "git diff *", "npm test"', "unconfined shell"]],
  ['implementer Bash --input {"command":"git diff -p"}', "allow", ["role", "limit", "sandbox"]],
  ['implementer Bash --input {"command":"git diff && touch x"}', "deny", ["role", "limit", "sandbox"]],
  ["implementer mcp__github__createPullRequest", "confirm", ["role", "app: in a session", "approval"]],
  ['lead Task --input {"subagent_type":"triage"}', "deny", ["role: subagents adds it", "limit: starts"]],
  ["lead notes.search", "deny", ["neither", 'path: through "reviewer" -> "librarian": held']],
  ["lead notes.commit", "deny", ["neither", 'rule: rule 1 forbids it: "orchestrators commit"']],
  ["librarian notes.create", "deny", ["role: it is in mayEnable"]],
  ["librarian notes.create --level on.json", "allow", ["mayEnable", 'level "on.json" enables it']],
  ["librarian notes.create --level saved.json", "allow", ["mayEnable", "enables it"]],
  ["librarian Write --level on.json", "deny", ["neither", "enables it, to no effect"]],
  [
    "librarian notes.create --level off.json --level on.json",
    "deny",
    ["mayEnable", 'level "repo" disables it', "a denial is final"],
  ],
  ["librarian notes.search --level only.json", "deny", ["role", "leaves it out of only"]],
  ["librarian notes.search --level bare.json", "deny", ["role", "leaves out the role's tools"]],
  ["librarian notes.search --level bare.json --level full.json", "allow", ["role", "no effect", "includes"]],
  ["librarian notes.search --level apps.json", "deny", ["role", 'without a connection to "Linear"']],
  ["librarian notes.search --level apps.json --connected x --connected linear", "allow", ["role"]],
  ["triage github.listRepos --connected Slack", "deny", ["role", "which is not connected"]],
  ["triage github.listRepos --connected github", "allow", ["role", "which is connected"]],
  [
    "triage github.deleteRepo --level on.json --connected GitHub",
    "deny",
    ["mayEnable", 'level "org" disables it', "a denial is final", "app"],
  ],
  ["implementer Bash --level off.json", "deny", ["role", "disables it"]],
  // A level binds subagents, but not an agent that is only reached.
  ["lead Bash --level off.json", "deny", ["neither", "disables it"]],
  ["triage notes.create --level off.json", "deny", ["neither", "disables it", "path"]],
])("%s is %s", async (line, verdict, chain) => {
  const { code, stdout } = await explain(`${line} --format json`)
  const answer = JSON.parse(stdout)
  expect([code, answer.verdict]).toEqual([0, verdict])
  expect(answer.chain.map(({ kind, text }) => `${kind}: ${text}`)).toEqual(
    chain.map((part) => expect.stringContaining(part)),
  )
})

test("an agent that is both started and reached keeps its tools by the second path", async () => {
  const agents = `a: { role: r(), subagents: ["b"], reaches: ["b"] }, b: { role: r("Bash") }`
  expect((await explain("a Bash --level only.json", config({ agents }))).stdout).toContain(
    'through "b": held',
  )
})

test("a path says what stands on it", async () => {
  const agents = `a: { role: r(), subagents: ["b"], confirm: r("Agent") }, b: { role: r("Bash") }`
  expect((await explain("a Bash", config({ agents }))).stdout).toContain(
    "held; the delegation path needs approval",
  )
})

test.each([
  ['a Write --input {"file_path":"notes.md"}', "granted", []],
  ['a Write --input {"file_path":"toolcrib.config.ts"}', "protected", ["is none of the policy's own files"]],
  [
    'b Write --input {"file_path":"generated/agents.ts"}',
    "protected",
    ["files within", "the policy's own files"],
  ],
  ['b Write --input {"file_path":"../x"}', "files", ["files within"]],
  ["a Read --input {}", "not-granted", []],
])("%s has the code %s", async (line, code, limits) => {
  const text = config({ agents: `a: { role: r("Write") }, b: { role: r("Write"), files: {} }` })
  const answer = JSON.parse((await explain(`${line} --format json`, text)).stdout)
  expect(answer.code).toBe(code)
  expect(answer.chain.slice(1).map((cause) => cause.text)).toEqual(
    limits.map((part) => expect.stringContaining(part)),
  )
  expect((await explain(line, text)).stdout.split("\n")[0]).toContain(`(code: ${code})`)
})

test.each(["implementer Bash", "librarian notes.search --level apps.json"])(
  "%s judges no call, and has no code",
  async (line) => {
    expect(JSON.parse((await explain(`${line} --format json`)).stdout).code).toBeNull()
  },
)

test("the text has the verdict, the grant's reason and the chain", async () => {
  expect((await explain("librarian mcp__notes__create --level on.json")).stdout).toBe(
    `allow  librarian calls notes.create
The agent holds this tool.

  role      it is in mayEnable, so it is held only if a level enables it
  level     level "on.json" enables it
`,
  )
})

test.each([
  ["led Read", 2, 'Did you mean "lead"?'],
  ["lead read", 2, 'Did you mean "Read"?'],
  ["lead MultiEdit", 2, "is retired"],
  ["lead github.*", 2, "is a whole server"],
  ["lead Read --input {x}", 2, "--input is not JSON"],
  ["lead Read --input null", 2, "must be an object"],
  ["lead Read --level none.json", 2, "found no level file none.json"],
  ["lead Read --level .", 2, "it is not a file"],
  ["lead Read --level key.json", 1, /^key.json {2}unknown key "disable".*\n {2}Did you mean "disabled"/],
  ["lead Read --level typo.json", 1, /^typo.json .*\n {2}Did you mean "github.deleteRepo"/],
  ["lead Read --level broken.json", 1, /^broken.json {2}the level is not JSON/],
])("%s exits with %i and says why", async (line, expected, message) => {
  const { code, stdout, stderr } = await explain(line)
  expect([code, stdout]).toEqual([expected, ""])
  expect(stderr).toMatch(message)
  expect(stderr).not.toMatch(/^\s+at /m)
})

test("an only rule is named for a tool outside its role", async () => {
  const config = `import { claudeCode, definePolicy, registry } from "toolcrib"
    const tools = registry([claudeCode])
    export default definePolicy({ registry: tools, agents: { a: { role: tools.readOnly } }, rules: [{ only: tools.readOnly }] })`
  expect((await explain("a Write", config)).stdout).toContain("rule 1 forbids it")
  expect((await explain("a Read", config)).stdout).not.toContain("forbids")
})
