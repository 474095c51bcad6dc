import {
  InvalidPolicyError,
  InvalidRegistryError,
  InvalidToolConfigError,
  throwIfAny,
} from "../runtime/errors.js"
import { isRecord, sorted } from "../runtime/lists.js"
import { inside, type Place, Problems } from "../runtime/problems.js"
import { quoteAll } from "../runtime/text.js"
import { ToolFilter } from "../runtime/tool-states.js"
import { checkCollisions } from "./collisions.js"
import { isReadOnly } from "./does.js"
import { indexOf } from "./registry-data.js"
import type { IdOf, Registry } from "./registry-types.js"
import { isRole, type Role, roleOf } from "./role.js"
import { isSource } from "./source.js"
import type { ToolSource } from "./source-types.js"

/**
 * Gathers tool sources. Two tools with one id or one spelling are an error.
 *
 * @example
 * ```ts
 * import { claudeCode, mcpServer, registry } from "toolcrib"
 *
 * const tools = registry([claudeCode, mcpServer("notes", ["search"])], { retired: ["slack.*"] })
 * const librarian = tools.role(["Read", "notes.search"])
 * ```
 */
export function registry<const Source extends ToolSource>(
  sources: readonly Source[],
  options: { readonly retired?: readonly string[] } = {},
): Registry<Source, IdOf<Source>> {
  const problems = new Problems()
  const place: Place = { path: [], where: "the registry" }
  const { retired = [] } = problems.fields(place, options, ["retired"])
  const gone = sorted(problems.strings(inside(place, "retired"), retired))
  if (!Array.isArray(sources)) problems.expected(place, "a list of sources", sources)
  else
    for (const source of sources)
      if (!isSource(source)) problems.expected(place, "a toolset or an mcpServer", source)
  throwIfAny(problems, InvalidRegistryError)

  const declared = { sources: Object.freeze([...sources]), retired: gone }
  checkCollisions(problems, declared)
  throwIfAny(problems, InvalidRegistryError)
  const index = indexOf(declared)
  const { catalog, tools } = index

  const methods = {
    all: roleOf(catalog.ids),
    readOnly: roleOf([...tools.values()].filter(isReadOnly).map(({ id }) => id)),

    role(ids: unknown): Role {
      const found = new Problems()
      const at: Place = { path: [], where: "a role" }
      const listed = found.strings(at, ids)
      for (const id of listed) index.check(found, at, id)
      throwIfAny(found, InvalidPolicyError)
      return roleOf(listed)
    },

    server(name: string): Role {
      mustKnow(
        "server",
        name,
        sources.flatMap((source) => source.server ?? []),
      )
      return roleOf(catalog.tools.filter((tool) => tool.source.server === name).map((tool) => tool.id))
    },

    tagged(tag: string): Role {
      const ids = catalog.ids.filter((id) => tools.get(id)?.spec.tags?.includes(tag))
      if (ids.length === 0)
        mustKnow(
          "tag",
          tag,
          [...tools.values()].flatMap(({ spec }) => spec.tags ?? []),
        )
      return roleOf(ids)
    },

    parse(data: unknown): Role {
      const found = new Problems()
      const at: Place = { path: [], where: "a role" }
      const filter = new ToolFilter(catalog)
      filter.add(found, at, "enabled", found.strings(at, data))
      throwIfAny(found, InvalidToolConfigError)
      return roleOf(catalog.ids.filter((_, position) => filter.enables(position)))
    },
  }
  // Each method checks at run time what its declared type checks in tsc.
  return Object.freeze(Object.assign(declared, methods)) as unknown as Registry<Source, IdOf<Source>>
}

export function isRegistry(value: unknown): value is Registry {
  return isRecord(value) && isRole(value.all) && Array.isArray(value.sources)
}

function mustKnow(kind: string, name: string, known: readonly string[]): void {
  if (known.includes(name)) return
  const problems = new Problems()
  const hint = `The registry has ${quoteAll(sorted(known)) || "none"}.`
  problems.unknown({ path: [], where: "a role" }, kind, name, known, hint)
  throw new InvalidPolicyError(problems.found)
}
