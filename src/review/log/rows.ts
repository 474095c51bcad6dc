/** A table takes no new row beyond these. */
export const MOST_ROWS = 5000
export const LONGEST_TEXT = 300

export interface Counter {
  count: number
}

export interface Table<Row> {
  /** Commonest first. */
  readonly rows: readonly (Row & Counter)[]
  /** The events that came when the table was full, and so have no row. */
  readonly overflow: number
}

/** Counts events by a key, in bounded memory. */
export class Rows<Row extends object> {
  readonly #rows = new Map<string, Row & Counter>()
  readonly #overflow: Counter = { count: 0 }

  counter(key: readonly string[], row: () => Row): Counter {
    const id = JSON.stringify(key.map(shortened))
    const known = this.#rows.get(id)
    if (known || this.#rows.size >= MOST_ROWS) return known ?? this.#overflow
    const fields = Object.entries(row()).map(([name, value]) => [
      name,
      typeof value === "string" ? shortened(value) : value,
    ])
    const made = detached({ count: 0, ...Object.fromEntries(fields) })
    this.#rows.set(id, made)
    return made
  }

  table(): Table<Row> {
    return {
      rows: [...this.#rows.values()].sort((a, b) => b.count - a.count),
      overflow: this.#overflow.count,
    }
  }
}

export function shortened(text: string): string {
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}...` : text
}

/** A copy to keep. In V8, a part of a string keeps all of that string in memory. */
export function detached<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value))
}
