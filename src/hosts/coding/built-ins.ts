// A host's built-in tools in the common vocabulary, which is the names of `claudeCode`.

import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { isRecord, ownValue } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import type { Attempt } from "./gate.js"

type Input = Readonly<Record<string, unknown>>

export interface BuiltIn {
  /** The common tools whose work it does. An agent that holds any of them is shown it. */
  readonly as: readonly [string, ...string[]]
  /** Every argument that it may be given, with its common name. `null`: it has none, and gets round no bound. */
  readonly args: Readonly<Record<string, string | null>>
  /** Each call is one, as `Attempt` has it. */
  readonly isFollowUp?: true
  /** What a call does, or why it is refused, if that is not one call of the first of `as`. `input` has the common names. */
  calls?(input: Input, given: Input): Attempt["calls"] | string
}

/** By the host's name. One that is not here has no counterpart. */
export type BuiltIns = Readonly<Record<string, BuiltIn>>

/** Spread it into an `Attempt`. */
export type Translation = Pick<Attempt, "calls" | "refusal" | "isFollowUp">

/** Arguments that have their common names. */
export function same(...names: string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, name]))
}

/** Arguments that have no common name. */
export function unnamed(...names: string[]): Record<string, null> {
  return Object.fromEntries(names.map((name) => [name, null]))
}

/** A tool that only looks at, or stops, what a call of `tool` began. */
export function followUpOf(tool: string, args: BuiltIn["args"]): BuiltIn {
  return { as: [tool], args, isFollowUp: true }
}

/** Does it hold this common tool, and not an application's own of the same name? */
export function holdsBuiltIn(grant: CompiledGrant, tool: string): boolean {
  return grant.can(tool) && grant.catalog.toolAt(tool).source.builtIn === true
}

/** The host's names of those that an agent is to be shown. */
export function grantedBuiltIns(builtIns: BuiltIns, grant: CompiledGrant): string[] {
  return Object.keys(builtIns).filter((name) => builtIns[name]?.as.some((tool) => holdsBuiltIn(grant, tool)))
}

/** A call of a tool that the policy cannot name. It is logged under the host's name. */
export function unknownCall(name: string, input: unknown): Translation {
  return {
    calls: [{ tool: name, input: isRecord(input) ? input : {} }],
    refusal: `${quote(name)} is no tool of the policy.`,
  }
}

/** A call in the common vocabulary. A tool or an argument that the table lacks is refused. */
export function translate(builtIns: BuiltIns, name: string, given: unknown): Translation {
  const builtIn = ownValue(builtIns, name)
  if (!builtIn || !isRecord(given)) return unknownCall(name, given)
  const { as, args, isFollowUp } = builtIn
  const keys = Object.keys(given).filter((key) => given[key] != null)
  const unknown = keys.find((key) => !Object.hasOwn(args, key))
  const input = Object.fromEntries(
    keys.flatMap((key) => (typeof args[key] === "string" ? [[args[key], given[key]]] : [])),
  )
  const plain = [{ tool: as[0], input }]
  const calls =
    unknown === undefined
      ? (builtIn.calls?.(input, given) ?? plain)
      : `toolcrib cannot judge the argument ${quote(unknown)} of ${quote(name)}. Leave it out.`
  return typeof calls === "string"
    ? { calls: plain, refusal: calls }
    : { calls, ...(isFollowUp && { isFollowUp }) }
}

/** A ruling's `changes`, by the host's names. Throws for one that the host has no argument for. */
export function hostArguments({ args }: BuiltIn, changes: Input): Input {
  return Object.fromEntries(
    Object.entries(changes).map(([common, value]) => {
      const name = Object.keys(args).find((key) => args[key] === common)
      if (name === undefined) throw new Error(`the host has no argument for ${quote(common)}`)
      return [name, value]
    }),
  )
}
