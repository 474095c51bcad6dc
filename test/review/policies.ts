import { execFileSync } from "node:child_process"
import { cleanEnv } from "../support/project.js"

const IMPORTS = `import { claudeCode, commands, definePolicy, domains, mcpServer, oneOf, paths, registry, toolset } from "toolcrib"`

/** A config from the text of its parts. `r` makes a role. */
export function config({ sources = "claudeCode", agents, more = "" }) {
  return `${IMPORTS}
const tools = registry([${sources}])
const r = (...ids) => tools.role(ids)
export default definePolicy({ registry: tools, agents: { ${agents} }, ${more} })
`
}

/** Every kind of mark and link, once or more. */
export const TEAM = config({
  sources: `claudeCode,
    mcpServer("github", ["createIssue", "createPullRequest", "deleteRepo", "listRepos"], { app: "GitHub" }),
    mcpServer("notes", ["commit", "create", "search"])`,
  agents: `
    lead: { role: r("Read"), subagents: ["implementer", "reviewer"] },
    implementer: {
      role: r("Read", "Edit", "Bash", "github.createPullRequest"),
      confirm: r("github.createPullRequest"),
      limits: { Bash: { command: commands(["npm test", "git diff *"]) } },
    },
    reviewer: { role: r("Read", "Grep"), files: { except: [".env"] }, reaches: ["librarian"] },
    librarian: { role: r("notes.search"), mayEnable: r("notes.create") },
    triage: {
      role: r("github.listRepos", "github.createIssue"),
      mayEnable: tools.server("github"),
      confirm: r("github.createIssue"),
      limits: { "github.createIssue": { owner: oneOf(["acme"]) } },
      reaches: ["librarian"],
    }`,
  more: `levels: [{ name: "org", disabled: ["github.deleteRepo"] }],
    rules: [{ never: r("notes.commit"), because: "orchestrators commit" }]`,
})

/** Names that would be markup, or would steer a terminal, if they were not kept as text. */
export const ODD_AGENT = '<img src=x onerror="document.title=1">|`@all`'
export const ODD_VALUE = "</script><i>\u001b[31m\u202e|[x](y)"
export const ODD = config({
  sources: `mcpServer("s", ["t"], { app: "<u>App</u>" })`,
  agents: `
    ${JSON.stringify(ODD_AGENT)}: { role: r("s.t"), limits: { "s.t": { "<em>": oneOf([${JSON.stringify(ODD_VALUE)}]) } } },
    constructor: { role: r(), reaches: [${JSON.stringify(ODD_AGENT)}, "constructor"] },
    "\\u001b[2Jx": { role: r("s.t") }`,
})

export function git(user, ...args) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
  return execFileSync("git", [...identity, ...args], { cwd: user.root, env: cleanEnv(user.root) }).toString()
}

export function commitAll(user) {
  user.write({ ".gitignore": "node_modules\n" })
  git(user, "-c", "init.defaultBranch=main", "init", "--quiet")
  git(user, "add", "--all")
  git(user, "commit", "--quiet", "--allow-empty", "--message=Change the policy")
}
