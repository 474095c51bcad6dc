/** The form of every list that toolcrib returns: sorted by code unit, without duplicates, frozen. */
export function sorted<Item extends string>(items: Iterable<Item>): readonly Item[] {
  return Object.freeze([...new Set(items)].sort())
}

/** A record's entries, sorted by key. */
export function inOrder<Value>(record: Readonly<Record<string, Value>>): [string, Value][] {
  return Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1))
}

/** What a record itself holds under a key. A name such as `toString` finds nothing that it inherits. */
export function ownValue<Value>(
  record: Readonly<Record<string, Value>> | undefined,
  key: string,
): Value | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined
}

/** A frozen record in which `constructor` and `__proto__` are names like any other. */
export function dictionary<Value>(
  entries: Iterable<readonly [string, Value]>,
): Readonly<Record<string, Value>> {
  const record: Record<string, Value> = Object.create(null)
  for (const [key, value] of entries) record[key] = value
  return Object.freeze(record)
}

/** Every name that `next` leads to from `start`, nearest first, with the name it was reached from. */
export function reachable(
  start: string,
  next: (name: string) => Iterable<string>,
): ReadonlyMap<string, string | undefined> {
  const cameFrom = new Map<string, string | undefined>([[start, undefined]])
  for (const name of cameFrom.keys()) {
    for (const found of next(name)) if (!cameFrom.has(found)) cameFrom.set(found, name)
  }
  return cameFrom
}

/** An object of fields. A Promise or a Map has none, and must not pass for an empty one. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === "object" && value !== null && !Array.isArray(value) && !(Symbol.toStringTag in value)
  )
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>()
  for (const item of items) {
    const key = keyOf(item)
    const group = groups.get(key)
    if (group) group.push(item)
    else groups.set(key, [item])
  }
  return groups
}

export function without<Item>(items: readonly Item[], others: readonly Item[]): Item[] {
  const known = new Set(others)
  return items.filter((item) => !known.has(item))
}

/** A tool would read such a key, so it must not pass for left out. */
export function inherits(fields: object, key: string): boolean {
  return key in fields && !Object.hasOwn(fields, key) && !(key in Object.prototype)
}
