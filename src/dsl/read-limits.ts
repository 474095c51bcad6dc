import KINDS from "../limits/all.js"
import type { KnownTool } from "../registry/does.js"
import type { RegistryIndex } from "../registry/registry-data.js"
import { checkArguments } from "../registry/source.js"
import { isFromContext } from "../runtime/context.js"
import { Limits, limitsOn, whenGiven } from "../runtime/limits.js"
import { dictionary } from "../runtime/lists.js"
import { lookalike } from "../runtime/names.js"
import { type ArgumentType, type ContextTypes, EVERY_TOOL, type LimitsData } from "../runtime/policy-data.js"
import { inside, type Place, type Problems, resolvePlace } from "../runtime/problems.js"
import type { Reader } from "../runtime/readers.js"
import { quote, quoteSome } from "../runtime/text.js"

export const LIMITS: Limits = new Limits(KINDS)

function placeOn(at: Place, tool: string): Place {
  return { ...inside(at, tool), where: `the limits on ${quote(tool)} of ${resolvePlace(at).where}` }
}

/** Reads `limits`, `confirmUnless` or a rule's `unless`. */
export function limitsReader(index: RegistryIndex, context: ContextTypes): Reader<LimitsData> {
  return (problems, at, given) => {
    const byTool = Object.entries(problems.fields(at, given)).map(([id, byArgument]) => {
      if (id !== EVERY_TOOL) index.check(problems, inside(at, id), id)
      const [on, tool] = [placeOn(at, id), index.tools.get(id)]
      const args = tool?.spec.args
      const read = Object.entries(problems.fields(on, byArgument)).map(([argument, written]) => {
        const [place, before] = [inside(on, argument), problems.found.length]
        checkArguments(problems, place, [argument], args)
        const limit = LIMITS.read(problems, place, written)
        if (problems.found.length === before)
          checkTypes(problems, place, limit, { name: argument, type: typeOf(tool, argument) }, context)
        return [argument, limit] as const
      })
      return [id, dictionary(read)] as const
    })
    return dictionary(byTool)
  }
}

/** Checks the limits under `"*"` against the tools that it stands for. */
export function checkEveryTool(
  problems: Problems,
  at: Place,
  limits: LimitsData | undefined,
  tools: () => readonly KnownTool[],
  context: ContextTypes,
): void {
  const entries = Object.entries(limits?.[EVERY_TOOL] ?? {})
  if (entries.length === 0) return
  const [on, all] = [placeOn(at, EVERY_TOOL), tools()]
  const unknown = all.filter(({ spec }) => !spec.args).map(({ id }) => id)
  if (unknown.length > 0) {
    problems.add(on, `the arguments of ${quoteSome(unknown)} are unknown`, {
      hint: "Give each its args, which may be [], run toolcrib sync, or name the tools to limit one by one.",
    })
    return
  }
  for (const [argument, limit] of entries) {
    const [place, before] = [inside(on, argument), problems.found.length]
    const having = all.filter(({ spec }) => spec.args?.includes(argument))
    if (having.length === 0)
      problems.unknown(
        place,
        "argument",
        argument,
        new Set(all.flatMap(({ spec }) => spec.args ?? [])),
        "None of these tools has it.",
      )
    for (const { id, spec } of all) {
      const isLimited = (name: string): boolean =>
        limitsOn(limits, id, spec.args).some(([each]) => each === name)
      const missed = spec.args?.find(
        (name) => mayStandFor(argument, name, spec.types?.[name]) && !isLimited(name),
      )
      if (missed === undefined) continue
      problems.add(
        place,
        `this does not bind ${quote(missed)} of ${quote(id)}, which may stand for ${quote(argument)} too,`,
        {
          hint: "Give that argument a limit of its own. For one inside an object, use fields().",
        },
      )
    }
    for (const tool of having) {
      if (problems.found.length > before) break
      checkTypes(
        problems,
        place,
        limit,
        { name: `${tool.id}.${argument}`, type: typeOf(tool, argument) },
        context,
      )
    }
  }
}

/** Is this another spelling of the argument, or does it have a field of that name at some depth? */
function mayStandFor(argument: string, name: string, type: ArgumentType = "unknown"): boolean {
  if (lookalike({ [name]: true }, [argument]) !== undefined) return true
  if (typeof type === "string") return false
  if ("list" in type) return mayStandFor(argument, name, type.list)
  return Object.entries(type.fields).some(
    ([field, inner]) => field === argument || mayStandFor(argument, field, inner),
  )
}

export function typeOf(tool: KnownTool | undefined, argument: string): ArgumentType {
  const types = tool?.spec.types ?? {}
  return (Object.hasOwn(types, argument) && types[argument]) || "unknown"
}

/** A limit must be of its argument's type, and so must each value of the context that it names. */
function checkTypes(
  problems: Problems,
  place: Place,
  limit: object,
  { name, type }: { readonly name: string; readonly type: ArgumentType },
  context: ContextTypes,
): void {
  const kind = LIMITS.kindOf(limit)
  if (!kind) return
  const own: object = Reflect.get(whenGiven(limit) as object, kind.key)
  const item = typeof type === "object" && "list" in type && !kind.single ? type.list : type
  const actual = typeof item === "string" ? item : "list" in item ? "list" : "object"
  const misfit = (wanted: string): boolean => {
    if (actual === "unknown" || actual === wanted) return false
    problems.add(
      place,
      `this ${kind.key}() takes the type ${wanted}, but ${quote(name)} has the type ${actual}`,
    )
    return true
  }
  if (kind.type && misfit(kind.type)) return

  if (kind.type === "object") {
    const known = typeof item === "object" && "fields" in item ? item.fields : undefined
    for (const [field, inner] of Object.entries(own)) {
      const at = inside(inside(place, kind.key), field)
      if (known && !Object.hasOwn(known, field))
        problems.unknown(
          at,
          "field",
          field,
          Object.keys(known),
          `It has ${Object.keys(known).join(", ") || "none"}.`,
        )
      else
        checkTypes(
          problems,
          at,
          inner,
          { name: `${name}.${field}`, type: known?.[field] ?? "unknown" },
          context,
        )
    }
    return
  }
  for (const value of isFromContext(own) ? [own] : Object.values(own)) {
    if (!isFromContext(value)) {
      if (!kind.type && misfit(typeof value)) return
      continue
    }
    const key = value.fromContext
    const given = context[key]?.replace("[]", "")
    if (given === undefined)
      problems.unknown(place, "context key", key, Object.keys(context), "Declare it in the policy's context.")
    else if (kind.type && given !== kind.type)
      problems.add(
        place,
        `${kind.key}() takes the type ${kind.type}, but the context's ${quote(key)} has the type ${context[key]}`,
      )
    else misfit(given)
  }
}
