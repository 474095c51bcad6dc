const MOST_BYTES = 32 * 2 ** 20
const SLOT_BITS = 18
const MOST_KEYS = 2 ** (SLOT_BITS - 1)
const MOST_PROBES = 16
/** A slot has a key's hash, its place in the store, its length and the position of its value. */
const SLOT = 4

/**
 * Remembers values by ranges of one buffer, and forgets them all when it is full. A Map would take strings, and V8
 * takes longer to hash a line than to parse it.
 */
export class ByteCache<Value> {
  readonly #source: DataView
  readonly #store = Buffer.allocUnsafeSlow(MOST_BYTES)
  readonly #stored = viewOf(this.#store)
  readonly #slots = new Int32Array(SLOT * (2 ** SLOT_BITS + MOST_PROBES))
  #values: Value[] = []
  #used = 0

  /** A key has at least four bytes. */
  constructor(private readonly bytes: Buffer) {
    this.#source = viewOf(bytes)
  }

  get(start: number, end: number): Value | undefined {
    const slots = this.#slots
    const hash = this.#hash(start, end)
    const at = this.#slotOf(hash)
    const isKept =
      slots[at + 2] === end - start &&
      areEqual(this.#source, start, this.#stored, slots[at + 1] as number, end - start)
    return isKept ? this.#values[slots[at + 3] as number] : undefined
  }

  set(start: number, end: number, value: Value): void {
    if (this.#used + end - start > MOST_BYTES || this.#values.length >= MOST_KEYS) {
      this.#slots.fill(0)
      this.#values = []
      this.#used = 0
    }
    const hash = this.#hash(start, end)
    this.#slots.set([hash, this.#used, end - start, this.#values.push(value) - 1], this.#slotOf(hash))
    this.#used += this.bytes.copy(this.#store, this.#used, start, end)
  }

  /** The slot with this hash, or an empty one, or else one to take over. */
  #slotOf(hash: number): number {
    const slots = this.#slots
    let at = SLOT * (hash >>> (32 - SLOT_BITS))
    for (let probes = 1; probes < MOST_PROBES && slots[at] !== hash && slots[at + 2] !== 0; probes++)
      at += SLOT
    return at
  }

  #hash(start: number, end: number): number {
    const source = this.#source
    let hash = source.getInt32(end - 4, true)
    for (let at = start; at < end - 4; at += 4)
      hash = Math.imul(((hash << 13) | (hash >>> 19)) ^ source.getInt32(at, true), 0x5bd1e995)
    return hash
  }
}

export function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length)
}

/** Compares four bytes or more, in a fraction of the time that a call of `Buffer.compare` takes. */
export function areEqual(one: DataView, from: number, other: DataView, at: number, length: number): boolean {
  const last = length - 4
  for (let offset = 0; offset < last; offset += 4)
    if (one.getInt32(from + offset, true) !== other.getInt32(at + offset, true)) return false
  return one.getInt32(from + last, true) === other.getInt32(at + last, true)
}
