import { isRecord } from "../runtime/lists.js"
import { type Fields, LARGEST_MESSAGE } from "./transport/message.js"

const MOST_TOOLS = 20_000
const MOST_PAGES = 2_000

/** A tool as a server defines it, with every field that it sent. */
export interface Definition extends Fields {
  readonly name: string
}

export interface ToolList extends Fields {
  readonly tools: readonly Definition[]
}

/** All pages of `tools/list` as one. What it throws reads after the server's name. */
export async function listTools(page: (cursor: string | undefined) => Promise<unknown>): Promise<ToolList> {
  const tools: Definition[] = []
  const cursors = new Set<string>()
  let fields: Fields = {}
  let size = 0
  for (let cursor: string | undefined; ; cursors.add(cursor)) {
    const result = await page(cursor)
    if (!isRecord(result) || !Array.isArray(result.tools)) throw new Error("gave no list of tools")
    if (tools.length + result.tools.length > MOST_TOOLS)
      throw new Error(`lists more than ${MOST_TOOLS} tools`)
    size += Buffer.byteLength(JSON.stringify(result))
    if (size > LARGEST_MESSAGE) throw new Error(`lists more than ${LARGEST_MESSAGE} bytes of tools`)
    tools.push(...result.tools.filter((tool) => isRecord(tool) && typeof tool.name === "string"))

    const { nextCursor, ...rest } = result
    const lifetimes = [fields.ttlMs, rest.ttlMs].filter((ttl) => typeof ttl === "number")
    fields = { ...rest, ...fields, ...(lifetimes.length > 0 && { ttlMs: Math.min(...lifetimes) }) }
    // An empty cursor is a cursor, but a server that ends its list with one starts over when it is sent back.
    if (typeof nextCursor !== "string" || (cursors.has("") && cursors.has(nextCursor)))
      return { ...fields, tools }
    if (cursors.has(nextCursor)) throw new Error("pages forever: it gave the same cursor twice")
    if (cursors.size + 1 >= MOST_PAGES) throw new Error(`pages forever: it has more than ${MOST_PAGES} pages`)
    cursor = nextCursor
  }
}
