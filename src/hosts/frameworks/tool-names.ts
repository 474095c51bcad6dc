import type { Catalog } from "../../runtime/catalog.js"
import { idOf, serverSpelling, spellingOf } from "../../runtime/names.js"

/** OpenAI rejects a longer name. */
export const LONGEST = 64
const HASH_LENGTH = 10
const SHORTEST_SERVER = 16

/**
 * What the model calls a tool: its spelling, which keeps a server's tool apart from a local one of the same name.
 * One that is too long ends in a hash of its id alone, so it is the same in every process and beside any other tools.
 */
export function shownName(server: string | undefined, name: string): string {
  const spelling = spellingOf(server, name)
  if (server === undefined || spelling.length <= LONGEST) return spelling
  const room = LONGEST - HASH_LENGTH - 1
  // The tool's own name tells the model more, so the server's is cut first.
  const own = spelling.slice(serverSpelling(server).length)
  const start = serverSpelling(server).slice(0, Math.max(SHORTEST_SERVER, room - own.length))
  return `${(start + own).slice(0, room)}_${hash(idOf(server, name))}`
}

/** A text for the model, in which a spelling that is too long gives way to the name that it was shown. */
export function withShownNames(text: string, catalog: Catalog): string {
  return text.replace(/mcp__[\w-]+/g, (spelling) => {
    const tool = catalog.find(spelling)
    const server = tool?.source.server
    if (server === undefined || tool?.spelling !== spelling) return spelling
    return shownName(server, tool.id.slice(idOf(server, "").length))
  })
}

/** FNV-1a, 64 bits. Web Crypto has no synchronous digest. */
function hash(text: string): string {
  let value = 0xcbf29ce484222325n
  for (const byte of new TextEncoder().encode(text))
    value = BigInt.asUintN(64, (value ^ BigInt(byte)) * 0x100000001b3n)
  return value.toString(36).padStart(HASH_LENGTH, "0").slice(-HASH_LENGTH)
}
