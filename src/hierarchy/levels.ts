import * as Effect from "effect/Effect"
import { errorOf, InvalidToolConfigError, type UnknownToolError } from "../runtime/errors.js"
import { type Agent, type Family, mapTree } from "../runtime/family.js"
import { applyMarks, type Flags } from "../runtime/flags.js"
import { NARROWING } from "../runtime/indexed-grant.js"
import { Marks } from "../runtime/marks.js"
import { Problems } from "../runtime/problems.js"
import { type CheckedOptions, placeIn, readOptions } from "./situation.js"

export type LevelError = InvalidToolConfigError | UnknownToolError

export const LISTS = ["enabled", "disabled", "only"] as const

/** What a list of levels comes to, together with those that a family already stands under. */
export interface Folded {
  readonly options: CheckedOptions
  readonly marks: Flags
  readonly includeDefaults: boolean | undefined
  readonly requiredApps: readonly string[]
}

/**
 * Checks levels and folds them. `generate`, `resolveToolConfig` and sessions all run this. It is pure, so it
 * works at once: an Effect that is already done runs without a fiber, which would cost a fifth of a session.
 */
export function foldLevels(family: Family, given: unknown): Effect.Effect<Folded, LevelError> {
  const problems = new Problems()
  const options = readOptions(problems, given)
  const marks = new Marks(family.catalog, problems)
  let { includeDefaults, requiredApps } = family

  const levels = options.levels ?? []
  for (let at = 0; at < levels.length; at++) {
    const level = levels[at]
    if (!level) continue
    for (const field of LISTS) {
      const names = level[field]
      if (names) marks.add(field, names, () => placeIn(given, ["levels", at, field]))
    }
    includeDefaults = includeDefaults || (level.includeDefaults ?? includeDefaults)
    if (level.requiredApps) requiredApps = requiredApps.concat(level.requiredApps)
  }
  for (const [key, field] of NARROWING) {
    const names = options[key]
    if (names) marks.add(field, names, () => placeIn(given, [key]))
  }
  if (problems.found.length > 0) return Effect.fail(errorOf(problems, InvalidToolConfigError))
  return Effect.succeed({ options, marks: marks.flags, includeDefaults, requiredApps })
}

/** `agent` and its subagents under the folded levels. `finish` may take more from each, or leave it out. */
export function under(
  { family, agent }: { readonly family: Family; readonly agent: Agent },
  { marks, includeDefaults, requiredApps }: Folded,
  finish: (flags: Flags, name: string) => Flags | undefined = (flags) => flags,
): Family {
  const flags = mapTree(family, agent, (own, name) => finish(applyMarks(own, marks, includeDefaults), name))
  return {
    catalog: family.catalog,
    agents: family.agents,
    protected: family.protected,
    flags,
    includeDefaults,
    requiredApps,
  }
}
