import type { SyncedTool } from "../../codegen/server-module.js"
import { signatureOf } from "../../registry/json-schema.js"
import { dictionary, groupBy, isRecord, sorted } from "../../runtime/lists.js"
import { spellingOf } from "../../runtime/names.js"
import type { ArgumentType } from "../../runtime/policy-data.js"
import { quote } from "../../runtime/text.js"
import { digestOf } from "../digest.js"
import type { EntryContext } from "../server-entry.js"
import type { Definition } from "../tool-list.js"

type Types = SyncedTool["types"]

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
      ...signatureOf({ type: "object", ...(isRecord(inputSchema) && inputSchema) }),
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
  const isSecret = (name: string): boolean => secrets.holderOfTokenIn(name, names) !== undefined
  const kept: SyncedTool[] = []
  for (const [spelling, all] of groupBy(tools, ({ name }) => spellingOf(server, name))) {
    const tool = all[0] as SyncedTool
    const fault = faultOf(spelling, tool, all)
    if (fault) warn(`${fault} left out`)
    else {
      const description = secrets.hideInProse(tool.description, names)
      kept.push({ ...tool, description, types: typesWithout(tool.types, isSecret) })
    }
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

/** The types, with each argument that has such a name anywhere inside it as `"unknown"`. */
function typesWithout(types: Types, isSecret: (name: string) => boolean): Types {
  const holdsSecret = (type: ArgumentType): boolean =>
    typeof type !== "string" &&
    ("list" in type
      ? holdsSecret(type.list)
      : Object.entries(type.fields).some(([name, field]) => isSecret(name) || holdsSecret(field)))
  return (
    types &&
    dictionary(Object.entries(types).map(([name, type]) => [name, holdsSecret(type) ? "unknown" : type]))
  )
}
