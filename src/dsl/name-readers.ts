import type { RegistryIndex } from "../registry/registry-data.js"
import { isRole, type Role, roleOf } from "../registry/role.js"
import { sorted } from "../runtime/lists.js"
import { inside } from "../runtime/problems.js"
import { type Reader, satisfying } from "../runtime/readers.js"

export const someText: Reader<string> = satisfying(
  "some text",
  (value) => typeof value === "string" && value !== "",
  "",
)

/** Readers for the values that name a policy's tools and agents. */
export interface NameReaders {
  readonly role: Reader<Role>
  readonly tools: Reader<readonly string[]>
  readonly agents: Reader<readonly string[]>
}

export function nameReaders(index: RegistryIndex, agentNames: ReadonlySet<string>): NameReaders {
  return {
    role(problems, place, value) {
      if (!isRole(value)) {
        problems.expected(place, "a role, as from tools.role([...]),", value)
        return roleOf([])
      }
      for (const id of value.tools) index.check(problems, place, id)
      return value
    },
    tools(problems, place, value) {
      const ids = problems.strings(place, value)
      for (const [at, id] of ids.entries()) index.check(problems, inside(place, at), id)
      return sorted(ids)
    },
    agents(problems, place, value) {
      const names = problems.strings(place, value)
      for (const [at, name] of names.entries()) {
        if (!agentNames.has(name)) problems.unknown(inside(place, at), "agent", name, agentNames)
      }
      return sorted(names.filter((name) => agentNames.has(name)))
    },
  }
}
