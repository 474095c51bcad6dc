import * as Effect from "effect/Effect"
import { reachOf, wayTo } from "../dsl/ceiling.js"
import { foldLevels } from "../hierarchy/levels.js"
import type { Family } from "../runtime/family.js"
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

type Entry = readonly [tool: string, access: Access]

/** Reads off the flags that grants decide by: who has which tool, and who gets to whom. */
export class Survey {
  readonly names: readonly string[]
  readonly links: Readonly<Record<string, Links>>
  /** Each access to a tool once, however many agents have it. */
  readonly #entries: Entry[] = []
  /** Each agent's ceiling, as positions in `#entries`. */
  readonly #ceilings = new Map<string, readonly number[]>()

  constructor(readonly family: Family) {
    this.names = sorted(family.agents.keys())
    const [on, off] = [underDefaults(family, true), underDefaults(family, false)]
    const numbers = new Map<number | string, number>()
    for (const [name, agent] of family.agents) {
      const flags = family.flags.get(name) as Flags
      const [flagsOn, flagsOff] = [on(flags), off(flags)]
      const ceiling: number[] = []
      for (const [position, tool] of family.catalog.ids.entries()) {
        if (flags[position] === 0) continue
        const holds = (under: Flags): boolean => (under[position] as number) >= HELD
        const access: Access = {
          held: holds(flags),
          withDefaults: holds(flagsOn),
          withoutDefaults: holds(flagsOff),
          confirm: agent.confirm.has(tool),
          bounds: boundsOf(agent.data, tool),
        }
        const key = keyOf(position, access)
        if (!numbers.has(key)) numbers.set(key, this.#entries.push([tool, access]) - 1)
        ceiling.push(numbers.get(key) as number)
      }
      this.#ceilings.set(name, ceiling)
    }
    const known = (names: readonly string[] = []): string[] => names.filter((name) => family.agents.has(name))
    this.links = dictionary(
      [...family.agents].map(([name, { data }]) => [
        name,
        // A level that denies Agent leaves no way to start them.
        {
          subagents: this.own(name).some(([tool]) => tool === "Agent") ? known(data.subagents) : [],
          reaches: known(data.reaches),
        },
      ]),
    )
  }

  /** An agent's ceiling, in the order of the tools. Empty for a name that is no agent's. */
  own(name: string): readonly Entry[] {
    return (this.#ceilings.get(name) ?? []).map((number) => this.#entries[number] as Entry)
  }

  /** The ways from an agent to each tool, nearest first. A way that adds nothing to a nearer one is left out. */
  routes(name: string): ReadonlyMap<string, readonly Route[]> {
    const routes = new Map<string, Route[]>()
    const reach = reachOf(this.links, name)
    // Where many agents get to many others, nearly every entry comes up again and again.
    const seen = new Uint8Array(this.#entries.length)
    for (const holder of reach.keys()) {
      const way = wayTo(reach, holder).slice(1)
      for (const number of this.#ceilings.get(holder) ?? []) {
        if (seen[number]) continue
        seen[number] = 1
        const [tool, access] = this.#entries[number] as Entry
        const nearer = routes.get(tool)
        if (!nearer) routes.set(tool, [{ way, access }])
        else if (!covers(nearer, access)) nearer.push({ way, access })
      }
    }
    return routes
  }
}

function keyOf(
  position: number,
  { held, withDefaults, withoutDefaults, confirm, bounds }: Access,
): number | string {
  const bits = [held, withDefaults, withoutDefaults, confirm].reduce(
    (sum, bit) => sum * 2 + Number(bit),
    position,
  )
  return bounds.length === 0 ? bits : `${bits}${JSON.stringify(bounds)}`
}

export function covers(routes: readonly Route[], access: Access): boolean {
  return routes.some((route) => widenings(route.access, access).length === 0)
}

function underDefaults(family: Family, includeDefaults: boolean): (flags: Flags) => Flags {
  // This level names no tool, so folding it cannot fail.
  const folded = Effect.runSync(foldLevels(family, { levels: [{ includeDefaults }] }))
  return (flags) => applyMarks(flags, folded.marks, folded.includeDefaults)
}
