import { isRecord } from "../runtime/lists.js"
import { InvalidRequestError } from "./errors.js"

export type Fields = Record<string, unknown>

/**
 * A part of a request as it will be sent, or `undefined` if it is removed. A format first walks the whole
 * request and leaves these behind; they are called once the steps have seen all of its tools.
 */
export type Edit<Value = Fields> = () => Value | undefined

export const REMOVE: Edit<never> = () => undefined

const NO_FIELDS: Fields = Object.freeze({})

export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : NO_FIELDS
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : ""
}

/** A provider's tool type without its date: `web_search_2025_08_26`, `bash_20250124`. */
export function undated(type: unknown): string {
  return textOf(type).replace(/_\d{4}_?\d\d_?\d\d$/, "")
}

export function listOf(value: unknown, field: string): readonly unknown[] | undefined {
  if (value == null || Array.isArray(value)) return value ?? undefined
  throw new InvalidRequestError(field, "a list", value)
}

export function nonEmpty<Item>(list: readonly Item[] | undefined): readonly Item[] | undefined {
  return list?.length ? list : undefined
}

/** A copy with these fields changed, and without those that are `undefined`. */
export function withFields(original: Fields, changes: Fields): Fields {
  const copy = { ...original }
  // The OpenAI SDK keeps a tool's parser in properties that a spread leaves out.
  for (const key of Object.getOwnPropertyNames(original)) {
    if (!Object.hasOwn(copy, key))
      Object.defineProperty(copy, key, { value: original[key], writable: true, configurable: true })
  }
  for (const key in changes) {
    if (changes[key] === undefined) delete copy[key]
    else copy[key] = changes[key]
  }
  return copy
}

/** Edits the entries for which `edit` gives an edit. If there is none, the list needs none either. */
export function editList(
  value: unknown,
  field: string,
  edit: (entry: Fields) => Edit<unknown> | undefined,
): (() => readonly unknown[]) | undefined {
  const list = listOf(value, field) ?? []
  const edits = list.map((entry) => edit(fieldsOf(entry)))
  if (!edits.some(Boolean)) return undefined
  return () => {
    const kept: unknown[] = []
    let cacheable = -1
    for (let at = 0; at < list.length; at++) {
      const own = edits[at]
      const entry = own ? own() : list[at]
      if (!own || entry !== undefined) {
        // A deferred tool is no part of the cached prefix.
        if (!(entry as Fields | undefined)?.defer_loading) cacheable = kept.length
        kept.push(entry)
        continue
      }
      const breakpoint = (list[at] as Fields | undefined)?.cache_control
      const heir = breakpoint ? kept[cacheable] : undefined
      if (isRecord(heir) && !heir.cache_control)
        kept[cacheable] = withFields(heir, { cache_control: breakpoint })
    }
    return kept
  }
}

/** Edits the list in one field of `owner`. With "remove", an owner whose list ends up empty goes too. */
export function editListIn(
  owner: Fields,
  field: string,
  whenEmpty: "keep" | "remove",
  edit: (entry: Fields) => Edit<unknown> | undefined,
): Edit | undefined {
  const entries = editList(owner[field], field, edit)
  return (
    entries &&
    (() => {
      const kept = entries()
      return kept.length === 0 && whenEmpty === "remove" ? undefined : withFields(owner, { [field]: kept })
    })
  )
}

/** Edits the object in one field of `owner`, which goes if that object does. */
export function editInside(owner: Fields, field: string, edit: Edit): Edit {
  return () => {
    const inner = edit()
    return inner && (inner === owner[field] ? owner : withFields(owner, { [field]: inner }))
  }
}
