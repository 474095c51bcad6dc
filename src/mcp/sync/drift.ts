import { isDeepStrictEqual } from "node:util"
import type { SyncedServer, SyncedTool } from "../../codegen/server-module.js"
import type { SourceDefinition, ToolSpec } from "../../registry/source-types.js"
import { sorted, without } from "../../runtime/lists.js"
import { changedParts, type Part } from "../digest.js"

export interface Difference {
  readonly added: readonly string[]
  readonly removed: readonly string[]
}

export interface ChangedTool {
  readonly name: string
  readonly parts: readonly Part[]
  readonly args: Difference
  readonly tags: Difference
}

/** How a server's tools differ from its module. */
export interface Drift extends Difference {
  readonly before: SourceDefinition | undefined
  readonly after: SyncedServer
  readonly changed: readonly ChangedTool[]
}

export function driftOf(
  server: string,
  before: SourceDefinition | undefined,
  tools: readonly SyncedTool[],
): Drift {
  const names = tools.map((tool) => tool.name)
  const known = Object.keys(before?.tools ?? {})
  const retired = difference([...known, ...(before?.retired ?? [])], names).removed
  const changed = tools.flatMap((tool) => {
    const old = before?.tools[tool.name]
    return (old && changeOf(old, tool)) ?? []
  })
  return { before, after: { server, tools, retired }, ...difference(known, names), changed }
}

export function hasDrifted({ before, added, removed, changed }: Drift): boolean {
  return !before || added.length + removed.length + changed.length > 0
}

/** Does the module say less of some tool's arguments than its schema does? That is no drift. */
export function lacksTypes({ before, after }: Drift): boolean {
  return after.tools.some(({ name, args, types }) => {
    const old = before?.tools[name]
    return old && !old.types && (types || !old.args !== !args)
  })
}

function changeOf(old: ToolSpec, tool: SyncedTool): ChangedTool | undefined {
  const changed = changedParts(old.digest, tool.digest)
  // These follow from the digest, unless the module was edited. One without types did not follow a `$ref`.
  const retyped = old.types && !isDeepStrictEqual([old.types, old.optional], [tool.types, tool.optional])
  const parts = retyped && !changed.includes("schema") ? [...changed, "schema" as const] : changed
  const args = difference(old.args ?? (changed.includes("schema") ? [] : tool.args), tool.args)
  const tags = difference(old.tags, tool.tags)
  const same = [parts, args.added, args.removed, tags.added, tags.removed].every((list) => list.length === 0)
  return same ? undefined : { name: tool.name, parts, args, tags }
}

function difference(before: readonly string[] = [], after: readonly string[] = []): Difference {
  return { added: sorted(without(after, before)), removed: sorted(without(before, after)) }
}
