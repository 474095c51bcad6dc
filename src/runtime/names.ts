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

const WORDS = {
  path: /(paths?|_((in|out|log)?files?|filenames?|(base|out|root|te?mp|work)?dirs?|director(y|ies)|folders?|cwd|source|destination|src|de?st))_(?!(contents?|text|code|data|body)_$)/,
  place: /^_(from|to|target|output)_$/,
  shell: /_(command|cmd|script)_/,
  files: /_(files?|filesystem|fs|dirs?|director(y|ies)|folders?)_/,
  reading:
    /_(read|readdir|cat|ls|head|tail|open|get|list|search|find|view|show|stat|tree|info|exists|grep|glob|upload)_/,
  writing:
    /_(write|edit|modify|create|make|mkdir|save|put|update|append|replace|patch|move|copy|rename|delete|remove|download)_/,
}

/** Does a word of this name suggest a path, a command line, a tool for files, and so on? */
export function suggests(what: keyof typeof WORDS, name: string): boolean {
  return WORDS[what].test(`_${name.replace(/(?<=[a-z])(?=[A-Z])|\W/g, "_").toLowerCase()}_`)
}

/**
 * A key that is none of `names`, but that another parser could take for one. Go's matches keys without regard
 * to case, and a parser in C may stop at a NUL.
 */
export function lookalike(fields: object, names: readonly string[]): string | undefined {
  const fold = (key: string): string =>
    key
      .replace(/\0.*|[-_]/gs, "")
      .toUpperCase()
      .toLowerCase()
  return Object.keys(fields).find(
    (key) => !names.includes(key) && names.some((name) => fold(name) === fold(key)),
  )
}
