import { idOf, spellingOf, wildcardsOf } from "../runtime/names.js"
import type { Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import type { Declared } from "./registry-data.js"

/** Reports each name that could stand for two things. */
export function checkCollisions(problems: Problems, { sources, retired }: Declared): void {
  const owners = new Map<string, string>()
  const claim = (owner: string, value: string, names: readonly string[]): void => {
    const taken = names.find((name) => owners.has(name))
    if (taken !== undefined) {
      const other = owners.get(taken)
      const what =
        other === owner
          ? `${owner} is declared twice`
          : `${other} and ${owner} share the name ${quote(taken)}`
      problems.add({ path: [], where: "the registry" }, what, {
        value,
        hint: "Rename or remove one of them.",
      })
    }
    for (const name of names) owners.set(name, owner)
  }
  const claimTools = (kind: string, server: string | undefined, names: readonly string[]): void => {
    for (const name of names) {
      const id = idOf(server, name)
      claim(`${kind} ${quote(id)}`, name, [id, spellingOf(server, name)])
    }
  }

  for (const server of new Set(sources.map((source) => source.server))) {
    if (server !== undefined) claim(`server ${quote(server)}`, server, wildcardsOf(server))
  }
  for (const { server, tools, aliases } of sources) {
    claimTools("tool", server, Object.keys(tools))
    claimTools("alias", server, Object.keys(aliases))
  }
  // By id alone: a server that renames a.b to a_b retires an id whose spelling lives on.
  const gone = [
    ...retired,
    ...sources.flatMap(({ server, retired }) => retired.map((name) => idOf(server, name))),
  ]
  for (const id of new Set(gone)) claim(`retired ${quote(id)}`, id, [id])
}
