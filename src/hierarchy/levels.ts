import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { Catalog } from "../runtime/catalog.js"
import { addNarrowing, CompiledGrant } from "../runtime/compiled-grant.js"
import { errorOf, InvalidToolConfigError, type UnknownToolError } from "../runtime/errors.js"
import { inside, Problems } from "../runtime/problems.js"
import { combineDefaults, ToolFilter } from "../runtime/tool-states.js"
import { withServers } from "./open-servers.js"
import { type CheckedOptions, placeOfOptions, readOptions } from "./session-options.js"

/** A level has the wrong shape, or names an unknown tool. */
export type LevelError = InvalidToolConfigError | UnknownToolError

/** What a list of levels comes to. */
export interface Folded {
  readonly options: CheckedOptions
  readonly filter: ToolFilter
}

/** Checks levels and folds them. `generate`, `resolveToolConfig` and sessions all run this. */
export function foldLevels(catalog: Catalog, given: unknown): Effect.Effect<Folded, LevelError> {
  return Effect.suspend(() => Effect.fromResult(fold(catalog, given)))
}

/** The pure part of that. */
export function fold(
  catalog: Catalog,
  given: unknown,
  problems = new Problems(),
): Result.Result<Folded, LevelError> {
  const place = placeOfOptions(given)
  const options = readOptions(problems, place, given)
  const filter = new ToolFilter(catalog)
  const { levels = [] } = options
  for (let at = 0; at < levels.length; at++) {
    const level = levels[at]
    if (!level) continue
    const own = inside(inside(place, "levels"), at)
    if (level.enabled) filter.add(problems, inside(own, "enabled"), "enabled", level.enabled)
    if (level.disabled) filter.add(problems, inside(own, "disabled"), "disabled", level.disabled)
    if (level.only) filter.add(problems, inside(own, "only"), "only", level.only)
    filter.includeDefaults = combineDefaults(filter.includeDefaults, level.includeDefaults ?? undefined)
    if (level.requiredApps) filter.requiredApps = filter.requiredApps.concat(level.requiredApps)
  }
  addNarrowing(filter, problems, place, options)
  return problems.found.length > 0
    ? Result.fail(errorOf(problems, InvalidToolConfigError))
    : Result.succeed({ options, filter })
}

/** Folds the options of a session for a grant, once their `servers` have filled its open sources. */
export function foldFor(
  unfilled: CompiledGrant,
  given: unknown,
): Result.Result<Folded & { readonly grant: CompiledGrant }, LevelError> {
  const problems = new Problems()
  const grant = withServers(problems, unfilled, (given as CheckedOptions | null)?.servers)
  return Result.map(fold(grant.catalog, given, problems), ({ options, filter }) => ({
    options,
    filter,
    grant,
  }))
}

/** Fails unless `value` is a grant. */
export function checkGrant(value: unknown): Effect.Effect<CompiledGrant, InvalidToolConfigError> {
  const grant = CompiledGrant.from(value)
  return grant instanceof InvalidToolConfigError ? Effect.fail(grant) : Effect.succeed(grant)
}
