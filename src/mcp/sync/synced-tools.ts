import type { SyncedTool } from "../../codegen/server-module.js"
import { groupBy, isRecord, sorted } from "../../runtime/lists.js"
import { spellingOf } from "../../runtime/names.js"
import { quote } from "../../runtime/text.js"
import { digestOf } from "../digest.js"
import type { EntryContext } from "../server-entry.js"
import type { Definition } from "../tool-list.js"

const COMPOSITIONS = ["$ref", "allOf", "anyOf", "oneOf"]

/** What a module says of each tool. One that a registry could not hold is left out, and so reaches nobody. */
export function syncedTools(
  server: string,
  definitions: readonly Definition[],
  { secrets, warn }: EntryContext,
): readonly SyncedTool[] {
  const tools = definitions.map((definition): SyncedTool => {
    const { name, description, inputSchema, annotations } = definition
    return {
      name,
      description: typeof description === "string" ? description : "",
      tags: hintsOf(isRecord(annotations) ? annotations : {}),
      args: argumentsOf(isRecord(inputSchema) ? inputSchema : {}),
      digest: digestOf(definition),
    }
  })
  const names = tools.flatMap(({ name, args = [] }) => [name, ...args])
  const faultOf = (
    spelling: string,
    { name, args = [], digest }: SyncedTool,
    all: readonly SyncedTool[],
  ): string | undefined => {
    if (all.some((other) => other.name !== name || other.digest !== digest))
      return `has two tools with the spelling ${quote(secrets.hide(spelling))}; both are`
    if (name === "" || name === "*") return `has a tool named ${quote(name)}, which is`
    const holder = [name, ...args]
      .map((each) => secrets.holderOfTokenIn(each, names))
      .find((each) => each !== undefined)
    if (holder === undefined) return undefined
    const source = holder ? quote(secrets.hide(holder)) : "its command line or url"
    return `has a secret from ${source} in the name or an argument's name of tool ${quote(secrets.hide(name))}, which is`
  }
  const kept: SyncedTool[] = []
  for (const [spelling, all] of groupBy(tools, ({ name }) => spellingOf(server, name))) {
    const tool = all[0] as SyncedTool
    const fault = faultOf(spelling, tool, all)
    if (fault) warn(`${fault} left out`)
    else kept.push({ ...tool, description: secrets.hideInProse(tool.description, names) })
  }
  return kept.sort((a, b) => (a.name < b.name ? -1 : 1))
}

/** With the protocol's defaults: a tool that says nothing may destroy, and may reach the outside world. */
function hintsOf({
  readOnlyHint,
  destructiveHint,
  idempotentHint,
  openWorldHint,
}: Record<string, unknown>): readonly string[] {
  const hints = {
    readOnlyHint: readOnlyHint === true,
    destructiveHint: destructiveHint === true || (destructiveHint !== false && readOnlyHint !== true),
    idempotentHint: idempotentHint === true,
    openWorldHint: openWorldHint !== false,
  }
  return sorted(Object.entries(hints).flatMap(([hint, holds]) => (holds ? [hint] : [])))
}

/** `undefined` where the schema's own properties are not all of them. A limit may then name any argument. */
function argumentsOf(schema: Record<string, unknown>): readonly string[] | undefined {
  if (COMPOSITIONS.some((keyword) => keyword in schema)) return undefined
  return sorted(isRecord(schema.properties) ? Object.keys(schema.properties) : [])
}
