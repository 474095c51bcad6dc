import { asGrant, type CompiledGrant } from "../runtime/compiled-grant.js"
import { InvalidToolConfigError, throwIfAny, UnenforceableError } from "../runtime/errors.js"
import type { Grant } from "../runtime/grant.js"
import { isGuard } from "../runtime/guard.js"
import type { Guard } from "../runtime/guard-types.js"
import { Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"

/** A JSON Schema. It is the request's own object: make a copy to change it. */
export type Schema = { readonly [keyword: string]: unknown }

/** A tool as a step sees it, whatever the provider. */
export interface AdvertisedTool<Id extends string = string> {
  /** Its id in the registry, however the request spells it. */
  readonly name: Id
  /** Empty if it has none. */
  readonly description: string
  readonly schema: Schema | undefined
  /** Its calls run without passing through the application, so nothing can ask `grant.decide`. */
  readonly providerRun: boolean
}

/** Drops and rewrites tools. It cannot add, rename or reorder them. */
export type Step<Run = unknown, Id extends string = string> = (
  tools: readonly AdvertisedTool<Id>[],
  run: Run,
) => readonly AdvertisedTool[]

/**
 * Steps for one registry. A step that is about one tool names it, so that the name can be checked: `Other` takes those
 * that are no id. Without the tuple, tsc would merge the steps' types and lose the names.
 */
export type Steps<Run, Id extends string, Other extends string = never> =
  readonly [] | readonly (Step<Run, Id> & { readonly tool?: Id | Other })[]

/** What the model is told of a tool, in place of its own description or schema. */
export interface Rewrite {
  readonly description?: string | undefined
  readonly schema?: Schema | undefined
}

/** The grant that a run stands under. */
export interface Held {
  readonly grant: CompiledGrant
  readonly observes: boolean
}

/** The steps that `grantedTo` made, each with what gives its grant. */
export const GRANT_STEPS = new WeakMap<object, (run: never) => Held>()

/**
 * Keeps the tools that a grant, or a guard's, holds, and every tool if that only observes. Throws `UnenforceableError`
 * if the provider would run one of them although a limit, an approval or a history rule covers it.
 */
export function grantedTo<Run = unknown>(source: Grant | Guard | ((run: Run) => Grant | Guard)): Step<Run> {
  return grantStep((run: Run) => {
    const given = typeof source === "function" ? source(run) : source
    const grant = isGuard(given) ? given.grant() : asGrant(given)
    return { grant, observes: (isGuard(given) ? given.mode : grant.agent.policy.data.mode) === "observe" }
  })
}

export function grantStep<Run>(heldIn: (run: Run) => Held): Step<Run> {
  const step: Step<Run> = (tools, run) => {
    const { grant, observes } = heldIn(run)
    if (observes) return tools
    return tools.filter(({ name, providerRun }) => {
      if (!grant.can(name)) return false
      if (!providerRun) return true
      const field = grant.restrictionsOn(name).find(({ standard }) => !standard)?.field
      if (!field) return true
      const why = `calls of ${quote(name)} run where they cannot be checked. Run the tool in your own process, or leave it out.`
      throw new UnenforceableError("The provider", grant.name, field, why)
    })
  }
  GRANT_STEPS.set(step, heldIn)
  return step
}

/** Changes what the model is told about one tool. What the tool accepts and does stays the same. */
export function rewrite<const Id extends string, Run = unknown>(
  tool: Id,
  change: Rewrite | ((tool: AdvertisedTool, run: Run) => Rewrite | undefined),
): Step<Run> & { readonly tool: Id } {
  if (typeof change !== "function") checkRewrite(tool, change)
  const step: Step<Run> = (tools, run) =>
    tools.map((given) => {
      if (given.name !== tool) return given
      const changed =
        typeof change === "function" ? checkRewrite(tool, change(given, run) ?? {}, given) : change
      const { description = given.description, schema = given.schema } = changed
      return { ...given, description, schema }
    })
  return Object.assign(step, { tool })
}

/** Text, a promise or a misspelled key has neither field, and must not pass for "no change". */
function checkRewrite(tool: string, change: Rewrite, given?: AdvertisedTool): Rewrite {
  const problems = new Problems()
  const place = { path: ["steps"], where: `the rewrite of ${quote(tool)}` }
  const keys = ["description", "schema"]
  for (const [key, value] of Object.entries(problems.fields(place, change))) {
    // `{ ...tool, description }` repeats the other fields, and means no change to them.
    const repeated = given && key in given && Reflect.get(given, key) === value
    if (!keys.includes(key) && !repeated) problems.unknownKey(place, key, keys)
  }
  throwIfAny(problems, InvalidToolConfigError)
  return change
}
