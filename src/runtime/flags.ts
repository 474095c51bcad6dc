/** One byte for each tool of a catalog: where an agent stands with it. Zero is outside its ceiling. */
export type Flags = Uint8Array

export const IN_CEILING = 1
export const IN_ROLE = 2
export const ENABLED = 4
export const HELD = 8
/** Only in the marks that levels leave, never in an agent's flags. */
export const DENIED = 16

/** `flags` after the levels that left `marks`. Nothing here can bring a tool into the ceiling. */
export function applyMarks(flags: Flags, marks: Flags, includeDefaults: boolean | undefined): Flags {
  const holds = includeDefaults === false ? ENABLED : ENABLED | IN_ROLE
  const next = new Uint8Array(flags.length)
  for (let position = 0; position < flags.length; position++) {
    const before = flags[position] as number
    const after = (before & ~HELD) | (marks[position] as number)
    if (before !== 0 && after < DENIED) next[position] = after & holds ? after | HELD : after
  }
  return next
}

/** The items whose tool has `flag`, in the catalog's order. */
export function flagged<Item>(items: readonly Item[], flags: Flags, flag: number): Item[] {
  const found: Item[] = []
  for (let position = 0; position < flags.length; position++) {
    if ((flags[position] as number) & flag) found.push(items[position] as Item)
  }
  return found
}

export function mark(flags: Flags, positions: readonly number[], flag: number): void {
  for (const position of positions) (flags[position] as number) |= flag
}
