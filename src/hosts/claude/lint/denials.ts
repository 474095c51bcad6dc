import { claudeCode } from "../../../registry/claude-code.js"
import { parseRule, splitMcpName } from "../project/rule.js"

/** The deny rules of one settings file. */
export class Denials {
  readonly #rules: ReadonlySet<string>
  /** The rules that deny whole tools, by the name or pattern that they stand for. */
  readonly #whole = new Map<string, string>()
  readonly #patterns: readonly (readonly [parts: readonly string[], rule: string])[]

  constructor(rules: readonly string[]) {
    this.#rules = new Set(rules)
    for (const text of rules) {
      const rule = parseRule(text)
      // Claude skips an MCP rule that ends in "(*)".
      if (rule && (rule.scope === undefined || (rule.scope === "*" && !splitMcpName(rule.tool))))
        this.#whole.set(canonical(rule.tool), text)
    }
    this.#patterns = [...this.#whole]
      .filter(([name]) => name.includes("*"))
      .map(([name, text]) => [name.split("*"), text])
  }

  has(rule: string): boolean {
    return this.#rules.has(rule)
  }

  /** The rule that denies every call of a tool, or of all the tools that a server or pattern stands for. */
  ofAll(tool: string): string | undefined {
    const name = canonical(tool)
    return this.#whole.get(name) ?? this.#patterns.find(([parts]) => fits(name, parts))?.[1]
  }
}

function canonical(tool: string): string {
  const mcp = splitMcpName(tool)
  if (!mcp) return claudeCode.aliases[tool] ?? tool
  return mcp.tool === undefined && !tool.includes("*") ? `${tool}__*` : tool
}

/** `parts` is what stands around a pattern's wildcards. A regular expression could backtrack without end. */
function fits(name: string, parts: readonly string[]): boolean {
  const [first, last] = [parts[0] as string, parts.at(-1) as string]
  if (!name.startsWith(first) || !name.endsWith(last)) return false
  let done = first.length
  for (const part of parts.slice(1, -1)) {
    const at = name.indexOf(part, done)
    if (at < 0) return false
    done = at + part.length
  }
  return done <= name.length - last.length
}
