import * as Effect from "effect/Effect"
import { reachOf, wayTo } from "../dsl/ceiling.js"
import { foldLevels } from "../hierarchy/levels.js"
import type { Agent, Family } from "../runtime/family.js"
import { applyMarks, type Flags, HELD } from "../runtime/flags.js"
import { dictionary, sorted } from "../runtime/lists.js"
import { type Access, boundsOf } from "./access.js"
import { widenings } from "./widening.js"

/** The agents that one agent sets to work. */
export interface Links {
  readonly subagents: readonly string[]
  readonly reaches: readonly string[]
}

/** One way to a tool. */
export interface Route {
  /** The agents after the first, ending with the one that has the tool. Empty for the agent's own. */
  readonly way: readonly string[]
  readonly access: Access
}

/** Reads off the flags that grants decide by: who has which tool, and who gets to whom. */
export class Survey {
  readonly names: readonly string[]
  readonly links: Readonly<Record<string, Links>>
  readonly #own = new Map<string, ReadonlyMap<string, Access>>()

  constructor(readonly family: Family) {
    this.names = sorted(family.agents.keys())
    const [on, off] = [underDefaults(family, true), underDefaults(family, false)]
    for (const [name, agent] of family.agents) {
      const flags = family.flags.get(name) as Flags
      this.#own.set(name, accessesOf(family.catalog.ids, agent, flags, on(flags), off(flags)))
    }
    const known = (names: readonly string[] = []): string[] => names.filter((name) => this.#own.has(name))
    this.links = dictionary(
      [...family.agents].map(([name, { data }]) => [
        name,
        // A level that denies Agent leaves no way to start them.
        { subagents: this.own(name).has("Agent") ? known(data.subagents) : [], reaches: known(data.reaches) },
      ]),
    )
  }

  /** An agent's ceiling, by tool. Empty for a name that is no agent's. */
  own(name: string): ReadonlyMap<string, Access> {
    return this.#own.get(name) ?? new Map()
  }

  /** The ways from an agent to each tool, nearest first. A way that adds nothing to a nearer one is left out. */
  routes(name: string): ReadonlyMap<string, readonly Route[]> {
    const routes = new Map<string, Route[]>()
    const reach = reachOf(this.links, name)
    for (const holder of reach.keys()) {
      const way = wayTo(reach, holder).slice(1)
      for (const [tool, access] of this.own(holder)) {
        const nearer = routes.get(tool)
        if (!nearer) routes.set(tool, [{ way, access }])
        else if (!covers(nearer, access)) nearer.push({ way, access })
      }
    }
    return routes
  }
}

export function covers(routes: readonly Route[], access: Access): boolean {
  return routes.some((route) => widenings(route.access, access).length === 0)
}

function underDefaults(family: Family, includeDefaults: boolean): (flags: Flags) => Flags {
  // This level names no tool, so folding it cannot fail.
  const folded = Effect.runSync(foldLevels(family, { levels: [{ includeDefaults }] }))
  return (flags) => applyMarks(flags, folded.marks, folded.includeDefaults)
}

function accessesOf(
  ids: readonly string[],
  agent: Agent,
  flags: Flags,
  withDefaults: Flags,
  withoutDefaults: Flags,
): ReadonlyMap<string, Access> {
  const accesses = new Map<string, Access>()
  for (let position = 0; position < ids.length; position++) {
    if (flags[position] === 0) continue
    const id = ids[position] as string
    accesses.set(id, {
      held: (flags[position] as number) >= HELD,
      withDefaults: (withDefaults[position] as number) >= HELD,
      withoutDefaults: (withoutDefaults[position] as number) >= HELD,
      confirm: agent.confirm.has(id),
      bounds: boundsOf(agent.data, id),
    })
  }
  return accesses
}
