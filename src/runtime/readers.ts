// How all input is checked: a policy, a generated module, a level, a session, options. A reader reports what is
// wrong with a value and gives an empty one in its place, so that one pass finds every problem.

import { sorted } from "./lists.js"
import { inside, type Place, Problems } from "./problems.js"
import { quoteAll } from "./text.js"

export type Reader<Value> = (problems: Problems, place: Place, value: unknown) => Value

/** A reader for the values that pass a test. */
export function satisfying<Value>(
  expected: string,
  test: (value: unknown) => boolean,
  empty: Value,
): Reader<Value> {
  return (problems, place, value) => {
    if (test(value)) return value as Value
    problems.expected(place, expected, value)
    return empty
  }
}

export const text: Reader<string> = satisfying("a string", (value) => typeof value === "string", "")
export const flag: Reader<boolean> = satisfying("true or false", (value) => typeof value === "boolean", false)
export const strings: Reader<readonly string[]> = (problems, place, value) => problems.strings(place, value)

export function among<const Value extends string>(values: readonly Value[]): Reader<Value> {
  return satisfying(
    `one of ${quoteAll(values)}`,
    (value) => values.includes(value as Value),
    values[0] as Value,
  )
}

export function callback<Callback>(): Reader<Callback | undefined> {
  return satisfying<Callback | undefined>("a function", (value) => typeof value === "function", undefined)
}

/** Strings in their standard forms, sorted, so that two ways to write one thing compile alike. */
export function standardised(
  expected: string,
  formsOf: (text: string) => readonly string[] | false,
): Reader<readonly string[]> {
  return (problems, place, value) =>
    sorted(
      problems.strings(place, value).flatMap((item) => {
        const forms = formsOf(item)
        if (!forms) problems.expected(place, expected, item)
        return forms || []
      }),
    )
}

export function listOf<Item>(read: Reader<Item>): Reader<readonly Item[]> {
  return (problems, place, value) => {
    const items: Item[] = []
    if (!Array.isArray(value)) problems.expected(place, "a list", value)
    else for (let at = 0; at < value.length; at++) items.push(read(problems, inside(place, at), value[at]))
    return items
  }
}

/** Refuses a longer list unread. */
export function atMost<Item>(most: number, read: Reader<readonly Item[]>): Reader<readonly Item[]> {
  return (problems, place, value) => {
    if (!Array.isArray(value) || value.length <= most) return read(problems, place, value)
    problems.expected(place, `at most ${most} items`, value.length)
    return []
  }
}

export function recordOf<Value>(read: Reader<Value>): Reader<Readonly<Record<string, Value>>> {
  return (problems, place, value) => {
    const fields = problems.fields(place, value)
    const record: Record<string, Value> = Object.create(null)
    for (const key of Object.keys(fields)) record[key] = read(problems, inside(place, key), fields[key])
    return record
  }
}

/** `null` is the same as omitted. */
export function nullable<Value>(read: Reader<Value>): Reader<Value | undefined> {
  return (problems, place, value) => (value == null ? undefined : read(problems, place, value))
}

export type Readers<Shape> = { readonly [Key in keyof Shape]-?: Reader<Shape[Key]> }

/** A copy of an object, each field through its reader. Any other key is reported: it may be a lost restriction. */
export function shape<Shape>(
  readers: Readers<Shape>,
  required: readonly (keyof Shape)[] = [],
): Reader<Shape> {
  const entries = Object.entries<Reader<unknown>>(readers)
  const keys = Object.keys(readers)
  return (problems, place, value) => {
    const fields = problems.fields(place, value, keys)
    const read: Record<string, unknown> = {}
    for (const [key, reader] of entries) {
      const given = fields[key]
      if (given === undefined && !required.includes(key as keyof Shape)) continue
      // What is no object has been reported once. Its required fields only need their empty values.
      const field = reader(fields === value ? problems : new Problems(), inside(place, key), given)
      if (field !== undefined) read[key] = field
    }
    return read as Shape
  }
}
