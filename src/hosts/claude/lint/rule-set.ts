import { claudeCode } from "../../../registry/claude-code.js"
import { groupBy } from "../../../runtime/lists.js"
import { parseRule, splitMcpName } from "../project/rule.js"

/** What stands around a pattern's wildcards. */
type Parts = readonly string[]

const PATH_TOOLS = ["Read", "Edit"]

/** One list of deny or ask rules, to tell which other rules it overrides. */
export class RuleSet {
  readonly #rules: ReadonlySet<string>
  /** The rules for whole tools, by the name or pattern that they stand for. */
  readonly #whole = new Map<string, string>()
  readonly #patterns: readonly (readonly [parts: Parts, rule: string])[]
  readonly #scoped: ReadonlyMap<string, readonly { text: string; covers: (scope: string) => boolean }[]>
  /** The tools with a rule such as `Read(!.env.example)`, which takes paths back out. */
  readonly #excepting = new Set<string>()

  constructor(rules: readonly string[]) {
    this.#rules = new Set(rules)
    const scoped = []
    for (const text of rules) {
      const { tool, scope } = parseRule(text) ?? {}
      if (tool === undefined) continue
      // Claude skips an MCP rule that ends in "(*)".
      if (scope === undefined || (scope === "*" && !splitMcpName(tool)))
        this.#whole.set(canonical(tool), text)
      else if (tool === "Bash") scoped.push({ tool, text, covers: coversCommands(scope) })
      else if (scope.startsWith("!")) this.#excepting.add(tool)
      else if (PATH_TOOLS.includes(tool)) scoped.push({ tool, text, covers: coversPaths(scope) })
    }
    this.#scoped = groupBy(scoped, ({ tool }) => tool)
    this.#patterns = [...this.#whole]
      .filter(([name]) => name.includes("*"))
      .map(([name, text]) => [name.split("*"), text])
  }

  /** The rule for every call of a tool, or of all the tools that a server or pattern stands for. */
  ofAll(tool: string): string | undefined {
    const name = canonical(tool)
    return this.#whole.get(name) ?? this.#patterns.find(([parts]) => fits(name, parts))?.[1]
  }

  /** A rule that is sure to match every call that `text` matches. */
  covering(text: string): string | undefined {
    const { tool = text, scope } = parseRule(text) ?? {}
    if (this.#excepting.has(tool)) return undefined
    if (this.#rules.has(text)) return text
    // A path rule on Read or Edit governs other tools too, so it outlives a denial of its own.
    const whole = PATH_TOOLS.includes(tool) ? undefined : this.ofAll(tool)
    if (whole !== undefined || scope === undefined) return whole
    return this.#scoped.get(tool)?.find(({ covers }) => covers(scope))?.text
  }
}

function canonical(tool: string): string {
  const mcp = splitMcpName(tool)
  if (!mcp) return claudeCode.aliases[tool] ?? tool
  return mcp.tool === undefined && !tool.includes("*") ? `${tool}__*` : tool
}

/** `ls:*` and `ls *` both stand for `ls` alone and `ls` with arguments. */
function formsOf(scope: string): readonly string[] {
  const stem = scope.slice(0, -2)
  return /^[^*]+[: ]\*$/.test(scope) ? [stem, `${stem} *`] : [scope]
}

// In both of these the narrower rule's "*" counts as a character, which only a "*" of the wider one can take.

function coversCommands(wide: string): (scope: string) => boolean {
  // Claude matches neither a redirection nor a "*" before ":*" as it is written.
  if (/[<>\\]|^[^*]*\*.*:\*$/.test(wide)) return () => false
  const forms = formsOf(wide).map((form) => form.split("*"))
  const [start = ""] = forms[0] ?? []
  return (scope) =>
    scope.startsWith(start) && formsOf(scope).every((form) => forms.some((parts) => fits(form, parts)))
}

function coversPaths(written: string): (path: string) => boolean {
  const wide = written.replace(/^\.\//, "")
  const [, folder] = /^([^*?[\\]+\/)\*\*$/.exec(wide) ?? []
  if (folder) return (path) => path.replace(/^\.\//, "").startsWith(folder)
  const [, name] = /^(?:\*\*\/)?([^/?[\\]+)$/.exec(wide) ?? []
  const parts = name?.split("*")
  // A name alone matches at any depth of the project.
  return (path) =>
    !!parts && !/^(\/\/|~|\.\.)/.test(path) && fits(path.slice(path.lastIndexOf("/") + 1), parts)
}

/** A regular expression could backtrack without end. */
function fits(name: string, parts: Parts): boolean {
  const [first, last] = [parts[0] as string, parts.at(-1) as string]
  if (parts.length === 1) return name === first
  if (!name.startsWith(first) || !name.endsWith(last)) return false
  let done = first.length
  for (const part of parts.slice(1, -1)) {
    const at = name.indexOf(part, done)
    if (at < 0) return false
    done = at + part.length
  }
  return done <= name.length - last.length
}
