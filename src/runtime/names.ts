/** The id of a tool: `name`, or `server.name`. */
export function idOf(server: string | undefined, name: string): string {
  return server === undefined ? name : `${server}.${name}`
}

/** The spelling of a whole server. */
export function serverSpelling(server: string): string {
  return `mcp__${mangle(server)}`
}

/** A tool's spelling: the name that a model is shown by default, as `mcp__server__tool`. */
export function spellingOf(server: string | undefined, name: string): string {
  return server === undefined ? name : `${serverSpelling(server)}__${mangle(name)}`
}

/** The ways in which data may name every tool of a server. */
export function wildcardsOf(server: string): readonly string[] {
  return [`${server}.*`, serverSpelling(server), `${serverSpelling(server)}__*`]
}

// Hosts write one underscore for each UTF-16 code unit.
function mangle(name: string): string {
  return name.replace(/[^\w-]/g, "_")
}
