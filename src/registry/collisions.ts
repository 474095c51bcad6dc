import { idOf, serverSpelling, spellingOf, wildcardsOf } from "../runtime/names.js"
import type { Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import type { Declared } from "./registry-data.js"

/** Reports each name that could stand for two things. */
export function checkCollisions(problems: Problems, { sources: all, retired }: Declared): void {
  const sources = all.filter((source) => !source.open)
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
  for (const [at, source] of all.entries()) if (source.open) checkPattern(problems, all, at)
}

/** No name may belong both to an open server and to anything else. */
function checkPattern(problems: Problems, sources: Declared["sources"], at: number): void {
  const pattern = sources[at]?.server as string
  const prefix = pattern.slice(0, -1)
  const start = serverSpelling(prefix)
  const itsTool = new RegExp(`^(${prefix}.*\\.|${start}.*__)`)
  const report = (what: string, value: string): void =>
    problems.add(
      { path: [], where: "the registry" },
      `open server ${quote(pattern)} also matches ${what} ${quote(value)}`,
      {
        value,
        hint: "Give the open server a prefix of its own.",
      },
    )
  for (const [other, { server, open, tools, aliases }] of sources.entries()) {
    if (open) {
      // Two equal patterns are reported once.
      if (server === pattern ? other > at : server?.startsWith(prefix))
        report("open server", server as string)
    } else if (server !== undefined && serverSpelling(server).startsWith(start)) report("server", server)
    else {
      const name = Object.keys({ ...tools, ...aliases }).find((each) =>
        itsTool.test(spellingOf(server, each)),
      )
      if (name !== undefined) report("tool", idOf(server, name))
    }
  }
}
