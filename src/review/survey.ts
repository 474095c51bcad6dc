import type { CompiledGrant } from "../runtime/compiled-grant.js"
import type { CompiledPolicy } from "../runtime/compiled-policy.js"
import { dictionary, sorted } from "../runtime/lists.js"
import type { Widening } from "../runtime/restriction.js"
import { ToolFilter } from "../runtime/tool-states.js"
import { type Access, describeAccess, startable, withStartable } from "./access.js"
import { describeTerms, IN_SESSION, type Terms, termsDropped, termsOfStarting } from "./way-terms.js"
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
  readonly terms: Terms
  readonly access: Access
}

/** An agent, as another gets to it. */
interface Stop extends Omit<Route, "access"> {
  readonly holder: string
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
  /** For each agent with `Agent` in its ceiling, the terms on which it starts subagents. */
  readonly #starting = new Map<string, Terms>()

  /** With `session`, the agents that it binds stand as they do in it. */
  constructor(
    readonly policy: CompiledPolicy,
    session?: CompiledGrant,
  ) {
    const { catalog, grants } = policy
    this.names = sorted(Object.keys(grants))
    const [on, off] = [true, false].map((includeDefaults) =>
      Object.assign(new ToolFilter(catalog), { includeDefaults }),
    )
    const numbers = new Map<number | string, number>()
    const links = Object.values(grants).map((own): [string, Links] => {
      const grant = session?.relative(own.name) ?? own
      const [states, withDefaults, withoutDefaults] = [grant.states(), grant.states(on), grant.states(off)]
      const ceiling: number[] = []
      const subagents: string[] = []
      for (const [position, tool] of catalog.tools.entries()) {
        if (!states.inCeiling(position)) continue
        const access: Access = {
          held: states.holds(position),
          withDefaults: withDefaults.holds(position),
          withoutDefaults: withoutDefaults.holds(position),
          restrictions: tool.does.starts ? withStartable(grant, tool) : grant.agent.restrictionsOn(tool),
        }
        if (tool.does.starts) {
          this.#starting.set(
            grant.name,
            termsOfStarting(access, tool.does.starts) & (this.#starting.get(grant.name) ?? -1),
          )
          subagents.push(...startable(grant, tool.id))
        }
        const key = keyOf(position, access)
        if (!numbers.has(key)) numbers.set(key, this.#entries.push([tool.id, access]) - 1)
        ceiling.push(numbers.get(key) as number)
      }
      this.#ceilings.set(grant.name, ceiling)
      const reaches = (grant.agent.data.reaches ?? []).filter((name) => name in grants)
      return [grant.name, { subagents: sorted(subagents), reaches }]
    })
    this.links = dictionary(links)
  }

  /** An agent's ceiling, in the order of the tools. Empty for a name that is no agent's. */
  own(name: string): readonly Entry[] {
    return (this.#ceilings.get(name) ?? []).map((number) => this.#entries[number] as Entry)
  }

  /**
   * The ways from an agent to each tool, nearest first. A way that adds nothing to a nearer one is left out.
   * `session` surveys a session of that agent, and stands in as far as that session binds.
   */
  routes(name: string, session: Survey = this): ReadonlyMap<string, readonly Route[]> {
    const routes = new Map<string, Route[]>()
    // Where many agents get to many others, nearly every entry comes up again and again.
    const seenOn: Uint8Array[] = []
    for (const { holder, way, terms } of this.#stops(name, session)) {
      const survey = terms & IN_SESSION ? session : this
      seenOn[terms] ??= new Uint8Array(survey.#entries.length)
      const seen = seenOn[terms]
      for (const number of survey.#ceilings.get(holder) ?? []) {
        if (seen[number]) continue
        seen[number] = 1
        const [tool, access] = survey.#entries[number] as Entry
        const route = { way, terms, access }
        const nearer = routes.get(tool)
        if (!nearer) routes.set(tool, [route])
        else if (!covers(nearer, route)) nearer.push(route)
      }
    }
    return routes
  }

  /** Every agent that `name` gets to, itself first, by a shortest way for each set of terms. */
  #stops(name: string, session: Survey): readonly Stop[] {
    const stops: Stop[] = [{ holder: name, way: [], terms: IN_SESSION }]
    /** By agent, one bit for each set of terms. */
    const met = new Map([[name, 1 << IN_SESSION]])
    const follow = ({ way }: Stop, holders: readonly string[], terms: Terms): void => {
      for (const holder of holders) {
        const before = met.get(holder) ?? 0
        if (before & (1 << terms)) continue
        met.set(holder, before | (1 << terms))
        stops.push({ holder, way: [...way, holder], terms })
      }
    }
    for (const stop of stops) {
      const survey = stop.terms & IN_SESSION ? session : this
      const links = survey.links[stop.holder]
      // The looser link goes first, so that an agent both reached and started is listed once.
      follow(stop, links?.reaches ?? [], stop.terms & ~IN_SESSION)
      follow(stop, links?.subagents ?? [], stop.terms | (survey.#starting.get(stop.holder) ?? 0))
    }
    return stops
  }
}

function keyOf(
  position: number,
  { held, withDefaults, withoutDefaults, restrictions }: Access,
): number | string {
  const bits = [held, withDefaults, withoutDefaults].reduce((sum, bit) => sum * 2 + Number(bit), position)
  return restrictions.length === 0 ? bits : `${bits}${JSON.stringify(restrictions)}`
}

export function covers(routes: readonly Route[], { terms, access }: Route): boolean {
  return routes.some((route) => (route.terms & ~terms) === 0 && widenings(route.access, access).length === 0)
}

/** Every way in which `wide` is looser than `narrow`, on the way or at its end. */
export function routeWidenings(narrow: Route, wide: Route): readonly Widening[] {
  return [...termsDropped(narrow.terms, wide.terms), ...widenings(narrow.access, wide.access)]
}

export function describeRoute({ terms, access }: Route): string {
  return [describeAccess(access), ...describeTerms(terms)].join("; ")
}
