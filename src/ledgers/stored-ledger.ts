// What the ledgers share: read, change, then compare and swap, until that succeeds or the time is up.

import { hideInText } from "../runtime/credentials.js"
import { InvalidSessionError, ToolcribError } from "../runtime/errors.js"
import { type History, type Ledger, NO_HISTORY, readHistory } from "../runtime/history.js"
import { isRecord } from "../runtime/lists.js"
import { satisfying, shape } from "../runtime/readers.js"
import { printable } from "../runtime/text.js"

/** For `fileLedger` and `postgresLedger`. */
export interface LedgerOptions {
  /** Milliseconds after which an update gives up, and its call is refused. 10,000 by default. */
  readonly timeout?: number | undefined
}

/** A ledger is damaged or out of reach. */
export class LedgerError extends ToolcribError {
  readonly _tag = "LedgerError"
}

/** Holds one history as JSON text. `undefined` stands for none yet. */
export interface Store {
  /** Its name in a message. */
  readonly name: string
  /** `outdated` says that the text may be an old one, which only a swap can find out. */
  read(): Promise<{ readonly text: string | undefined; readonly outdated?: boolean }>
  /** Stores `next` if it still holds `expected`. On `false`, nothing was stored. */
  swap(expected: string | undefined, next: string): Promise<boolean>
}

/** By store, the last update that this process has begun. */
export type Queues = Map<string, Promise<unknown>>

const LONGEST_TEXT = 16 * 1024 * 1024
const LONGEST_TIMER = 2 ** 31 - 1
const LONGEST_BACKOFF_MS = 50

export const readLedgerOptions = shape<LedgerOptions>({
  timeout: satisfying(
    `milliseconds from 1 to ${LONGEST_TIMER}`,
    (value) => typeof value === "number" && value >= 1 && value <= LONGEST_TIMER,
    1,
  ),
})

export function storedLedger(
  store: Store,
  queues: Queues,
  id: string,
  { timeout = 10_000 }: LedgerOptions,
): Ledger {
  const failure = (why: string): LedgerError => new LedgerError(`cannot use ${store.name}: ${printable(why)}`)
  // The error itself is not passed on, since a client's may hold its password.
  const fail = (error: unknown): never => {
    throw failure(safeMessage(error))
  }

  function parse(text: string | undefined): History {
    if (text === undefined) return NO_HISTORY
    if (text === "") throw failure("it is empty, so its counts are lost")
    if (text.length > LONGEST_TEXT) throw failure(`it is longer than ${LONGEST_TEXT} characters`)
    let stored: unknown
    try {
      stored = JSON.parse(text)
      return readHistory(stored)
    } catch (error) {
      if (isRecord(stored) && typeof stored.version === "number" && stored.version > NO_HISTORY.version)
        throw failure(`it is of version ${stored.version}, from a later toolcrib. Upgrade toolcrib.`)
      const why = error instanceof InvalidSessionError ? error.problems[0]?.message : "it is not JSON"
      throw failure(`it is damaged: ${why}`)
    }
  }

  async function attempt(change: (history: History) => History, over: () => boolean): Promise<boolean> {
    const { text, outdated } = await store.read().catch(fail)
    if (over()) return false
    const history = parse(text)
    const changed = change(history)
    if (changed === history && !outdated) return true
    // Checked first, since JSON would write a total that has overflowed as null, and so damage the ledger for good.
    return store.swap(text, JSON.stringify(readHistory(changed))).catch(fail)
  }

  return {
    update(change) {
      const before = queues.get(id)
      const update = new Promise<void>((resolve, reject) => {
        let over = false
        let conflicts = 0
        const timer = setTimeout(() => {
          over = true
          reject(
            failure(`${conflicts > 0 ? "other writers kept it busy for" : "no answer within"} ${timeout} ms`),
          )
        }, timeout)
        const run = async (): Promise<void> => {
          await before
          while (!over && !(await attempt(change, () => over))) {
            const backoff = Math.random() * Math.min(2 ** ++conflicts, LONGEST_BACKOFF_MS)
            await new Promise((wake) => setTimeout(wake, backoff))
          }
        }
        run()
          .then(resolve, reject)
          .finally(() => clearTimeout(timer))
      })
      // Updates of one process take turns. One that hangs gives up its turn when its time is up.
      const leave = (): unknown => queues.get(id) === turn && queues.delete(id)
      const turn: Promise<unknown> = update.then(leave, leave)
      queues.set(id, turn)
      return update
    },
  }
}

function safeMessage(error: unknown): string {
  // A connection that failed on each of a host's addresses has a code and no message.
  const { message, code } = Object(error) as Partial<NodeJS.ErrnoException>
  return hideInText(String(message || code || error))
}
