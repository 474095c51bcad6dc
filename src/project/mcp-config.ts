import { resolve } from "node:path"
import * as Effect from "effect/Effect"
import { up } from "empathic/find"
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser"
import { isRecord } from "../runtime/lists.js"
import { quote } from "../runtime/text.js"
import { requireText } from "./files.js"
import { positionsIn } from "./positions.js"
import { type CannotRunError, type Position, ProjectError } from "./project-error.js"

const MCP_CONFIG_NAME = ".mcp.json"

const LARGEST_CONFIG = 4 * 1024 * 1024

export interface McpConfig {
  readonly file: string
  /** By name, as written: nothing in an entry has been checked, and no variable expanded. */
  readonly servers: ReadonlyMap<string, unknown>
  /** Where the value that these keys lead to under `mcpServers` stands, or else its nearest parent. */
  locate(...keys: readonly string[]): Position
}

/** The file that was named, or else the nearest `.mcp.json` from `cwd` upward, if there is any. */
export function findMcpConfig(named: string | undefined, cwd: string): string | undefined {
  return named === undefined ? up(MCP_CONFIG_NAME, { cwd }) : resolve(cwd, named)
}

/** No message quotes a value of the file, since any of them may be a secret. */
export const readMcpConfig = Effect.fnUntraced(function* (
  file: string,
): Effect.fn.Return<McpConfig, ProjectError | CannotRunError> {
  const text = yield* requireText(file, LARGEST_CONFIG)
  return yield* Effect.try({
    try: () => parseMcpConfig(file, text.replace(/^\uFEFF/, "")),
    catch: (error) =>
      error instanceof ProjectError
        ? error
        : new ProjectError([{ file, message: "it is nested too deeply" }]),
  })
})

function parseMcpConfig(file: string, text: string): McpConfig {
  const positionAt = positionsIn(file, text)
  const failure = (offset: number | undefined, message: string, hint?: string): ProjectError =>
    new ProjectError([{ ...positionAt(offset ?? 0), message, hint }])

  const errors: ParseError[] = []
  const root = parseTree(text, errors, { allowTrailingComma: true }) as Node
  if (errors[0]) {
    const hint = text.includes("\0") ? "Save it as UTF-8." : undefined
    throw failure(errors[0].offset, `it is not JSON: ${printParseErrorCode(errors[0].error)}`, hint)
  }
  const list = findNodeAtLocation(root, ["mcpServers"])
  if (!list || !isRecord(getNodeValue(list))) {
    throw failure(list?.offset, 'expected an object "mcpServers" with an entry for each server')
  }

  const servers = new Map<string, unknown>()
  for (const property of list.children ?? []) {
    const [key, entry] = property.children as [Node, Node]
    if (servers.has(key.value)) throw failure(key.offset, `server ${quote(key.value)} is listed twice`)
    servers.set(key.value, getNodeValue(entry))
  }
  const locate = (...keys: readonly string[]): Position => {
    const node = findNodeAtLocation(list, [...keys])
    return node ? positionAt(node.offset) : locate(...keys.slice(0, -1))
  }
  return { file, servers, locate }
}
