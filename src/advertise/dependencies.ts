import { isRecord } from "../runtime/lists.js"
import { type Fields, fieldsOf, nonEmpty, textOf, withFields } from "./edits.js"

// Some tools are reached through another: a deferred one through a search, and one with `allowed_callers` through
// code. Providers reject a request that has only one of the two. Frameworks keep the same options under other keys.

export const SEARCH = "tool_search"
const DEFERRALS = ["defer_loading", "deferLoading"]
const CALLERS = ["allowed_callers", "allowedCallers"]
const OPTIONS = ["default_config", "providerData", "args", "extras"]
const OPTIONS_BY_NAME = ["configs", "providerOptions"]
const KEYS = new Set([...DEFERRALS, ...CALLERS, ...OPTIONS, ...OPTIONS_BY_NAME])

/** The key by which a framework's own search is known. */
export const FRAMEWORK_SEARCH = Symbol.for("vercel.ai.toolSearch")

/** What a tool does for others, and what it relies on others for. */
export interface Dependency {
  readonly provides: string | undefined
  /** OpenAI rejects its own search, and programmatic calling, if no tool relies on it. */
  readonly needsDependent: boolean
  readonly needs: readonly string[]
  /** All of it is deferred. The members of a toolset may differ in that. */
  readonly isDeferred: boolean
}

export function dependencyOf(tool: Fields): Dependency | undefined {
  // Most tools are plain functions, and this runs for each of them in each request.
  if (isPlain(tool)) return undefined
  const options = optionsOf(tool)
  const needs = options.flatMap((own) => [
    ...(own.defer_loading || own.deferLoading ? [SEARCH] : []),
    ...callersIn(own.allowed_callers ?? own.allowedCallers).flatMap((caller) => serviceOf(caller) ?? []),
  ])
  const type =
    tool.type === "provider" ? textOf(tool.id).split(".")[1] : (fieldsOf(tool.providerData).type ?? tool.type)
  const provides = FRAMEWORK_SEARCH in tool ? `${SEARCH} of the framework` : serviceOf(type)
  if (provides === undefined && needs.length === 0) return undefined
  const needsDependent =
    provides === "programmatic" ||
    (type === SEARCH && !options.some(({ execution }) => execution === "client"))
  return { provides, needsDependent, needs, isDeferred: !tool.configs && needs.includes(SEARCH) }
}

/** The tool as it is loaded at once and called directly, as far as it relied on what is `lost`. */
export function without(lost: readonly string[], tool: Fields): Fields {
  const changes: Fields = {}
  if (lost.some((service) => service.startsWith(SEARCH)))
    for (const key of DEFERRALS) if (tool[key]) changes[key] = undefined
  for (const key of CALLERS) {
    const callers = callersIn(tool[key])
    const kept = callers.filter((caller) => !lost.includes(serviceOf(caller) ?? ""))
    if (kept.length < callers.length) changes[key] = nonEmpty(kept)
  }
  const inside = (owner: Fields, keys: readonly string[], edit: (options: Fields) => Fields): Fields =>
    Object.fromEntries(
      keys.flatMap((key) => {
        const edited = isRecord(owner[key]) ? edit(owner[key]) : owner[key]
        return edited === owner[key] ? [] : [[key, edited]]
      }),
    )
  const edit = (options: Fields): Fields => without(lost, options)
  const editEach = (byName: Fields): Fields => changed(byName, inside(byName, Object.keys(byName), edit))
  return changed(tool, {
    ...changes,
    ...inside(tool, OPTIONS, edit),
    ...inside(tool, OPTIONS_BY_NAME, editEach),
  })
}

function isPlain(tool: Fields): boolean {
  if (FRAMEWORK_SEARCH in tool || (tool.type ?? "function") !== "function") return false
  for (const key in tool) if (KEYS.has(key) && tool[key]) return false
  return true
}

function changed(original: Fields, changes: Fields): Fields {
  return Object.keys(changes).length > 0 ? withFields(original, changes) : original
}

function optionsOf(tool: Fields): Fields[] {
  const options = [tool]
  for (const key of OPTIONS) if (tool[key]) options.push(fieldsOf(tool[key]))
  for (const key of OPTIONS_BY_NAME) if (tool[key]) options.push(...Object.values(tool[key]).map(fieldsOf))
  return options
}

function callersIn(callers: unknown): readonly unknown[] {
  return Array.isArray(callers) ? callers : []
}

/** From a tool's type or a caller's name, such as `programmatic_tool_calling` or `code_execution_20260120`. */
function serviceOf(type: unknown): string | undefined {
  return /^(tool_search|programmatic|code_execution)/.exec(textOf(type))?.[0]
}
