import { LARGEST_MESSAGE } from "./message.js"

/** A ping or a progress report does not queue behind large answers. */
const SMALL = 8 * 1024

/**
 * Back-pressure for HTTP bodies, which arrive side by side. None is read while it is paused. Once their unfinished
 * messages add up to too much, only the largest goes on, so that one always ends and makes room.
 */
export class Intake {
  readonly #unfinished = new Map<object, number>()
  readonly #waiting = new Map<object, () => void>()
  #paused = false
  #total = 0
  #next: NodeJS.Immediate | undefined

  pause(): void {
    this.#paused = true
  }

  resume(): void {
    this.#paused = false
    this.#wake()
  }

  /** Notes how many bytes `body` has read of a message that it has not passed on. */
  hold(body: object, size: number): void {
    this.#total += size - (this.#unfinished.get(body) ?? 0)
    if (size > 0) this.#unfinished.set(body, size)
    else this.#unfinished.delete(body)
    this.#wake()
  }

  /** Resolves when `body` may go on. */
  async turn(body: object): Promise<void> {
    if (!this.#firstAllowed([body])) await new Promise<void>((resolve) => this.#waiting.set(body, resolve))
  }

  #firstAllowed(bodies: readonly object[]): object | undefined {
    if (this.#paused) return undefined
    if (this.#total <= LARGEST_MESSAGE) return bodies[0]
    const largest = Math.max(...this.#unfinished.values())
    return bodies.find((body) => {
      const size = this.#unfinished.get(body) ?? 0
      return size <= SMALL || size === largest
    })
  }

  /** One at a time, since each may fill the reader's pipe again. */
  #wake(): void {
    if (this.#waiting.size === 0) return
    this.#next ??= setImmediate(() => {
      this.#next = undefined
      const body = this.#firstAllowed([...this.#waiting.keys()])
      if (!body) return
      this.#waiting.get(body)?.()
      this.#waiting.delete(body)
      this.#wake()
    })
  }
}
