/** The id of a tool: `name`, or `server.name`. */
export function idOf(server: string | undefined, name: string): string {
  return server === undefined ? name : `${server}.${name}`
}

/** How Claude names a whole server. */
export function serverSpelling(server: string): string {
  return `mcp__${mangle(server)}`
}

/** How Claude names a tool. */
export function spellingOf(server: string | undefined, name: string): string {
  return server === undefined ? name : `${serverSpelling(server)}__${mangle(name)}`
}

/** The ways in which data may name every tool of a server. */
export function wildcardsOf(server: string): readonly string[] {
  return [`${server}.*`, serverSpelling(server), `${serverSpelling(server)}__*`]
}

// One underscore for each UTF-16 code unit, as in Claude Code 2.1.358.
function mangle(name: string): string {
  return name.replace(/[^\w-]/g, "_")
}
