/** `Tool` or `Tool(scope)`: the syntax of Claude's permission rules, and of the entries of an agent's lists. */
export interface Rule {
  readonly tool: string
  readonly scope?: string
}

const MCP = "mcp__"

/** `undefined` if its parentheses are malformed. A backslash makes the next character literal. */
export function parseRule(text: string): Rule | undefined {
  const plain = text.replace(/\\./gs, "__")
  const open = plain.indexOf("(")
  if (open < 0) return plain.includes(")") ? undefined : { tool: text }
  const tool = text.slice(0, open)
  return tool !== "" && !/[()]/.test(tool) && plain.endsWith(")")
    ? { tool, scope: text.slice(open + 1, -1) }
    : undefined
}

/** Claude splits a list at commas and spaces outside parentheses, and at no tab or line break. */
export function splitRules(list: string): string[] {
  return (list.match(/(?:\([^)]*\)?|[^, (]+)+/g) ?? []).map((rule) => rule.trim()).filter(Boolean)
}

/** The server, as `mcp__name`, and the tool of a name in Claude's spelling. No tool means the whole server. */
export function splitMcpName(name: string): { readonly server: string; readonly tool?: string } | undefined {
  const end = name.indexOf("__", MCP.length)
  if (!name.startsWith(MCP) || name === MCP || end === MCP.length) return undefined
  return end < 0 ? { server: name } : { server: name.slice(0, end), tool: name.slice(end + 2) }
}
