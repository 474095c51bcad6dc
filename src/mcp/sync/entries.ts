import { isDeepStrictEqual } from "node:util"
import * as Effect from "effect/Effect"
import { serverModulePath } from "../../codegen/server-module.js"
import type { McpConfig } from "../../project/mcp-config.js"
import { ProjectError } from "../../project/project-error.js"
import { groupBy } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import { type EntryContext, ServerEntry } from "../server-entry.js"

/** One for each server. Where a proxy's entry stands beside the server's own, the server's own is asked. */
export const entriesOf = Effect.fnUntraced(function* (
  config: McpConfig,
  contextOf: (server: string) => EntryContext,
): Effect.fn.Return<readonly ServerEntry[], ProjectError> {
  const all = [...config.servers.keys()].map((key) => new ServerEntry(config, key))
  const chosen: ServerEntry[] = []
  for (const group of groupBy(all, ({ name }) => serverModulePath("", name).toLowerCase()).values()) {
    const first = group[0] as ServerEntry
    const asked = group.find(({ key, name }) => key === name) ?? first
    for (const entry of group) {
      const { key, name } = entry
      const fault =
        name === "" || name === "*"
          ? "cannot be the name of a server"
          : first.name !== name && `and ${quote(first.name)} would share a file`
      if (fault) {
        const finding = { ...config.locate(key), message: `${quote(name)} ${fault}`, hint: "Rename it." }
        return yield* Effect.fail(new ProjectError([finding]))
      }
      if (entry === asked || (yield* isSameServer(asked, entry, { ...contextOf(name), warn() {} }))) continue
      const used = quote(asked.key)
      contextOf(name).warn(`differs between the entries ${used} and ${quote(key)}; only ${used} is asked`)
    }
    chosen.push(asked)
  }
  return chosen
})

const isSameServer = Effect.fnUntraced(
  function* (a: ServerEntry, b: ServerEntry, context: EntryContext) {
    const files = [yield* a.toolsFile(context), yield* b.toolsFile(context)]
    if (!files.includes(undefined)) return files[0] === files[1]
    return isDeepStrictEqual(yield* a.upstream(context), yield* b.upstream(context))
  },
  Effect.orElseSucceed(() => false),
)
