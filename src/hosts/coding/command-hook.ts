// Runs one call of a hook that is a command. Most hosts let a call run when their hook crashes, is late or prints a
// stray line, but all block on exit code 2 with a reason on stderr. So every way out but a clean answer is that.

import { readSync, writeSync } from "node:fs"
import { runInThisContext } from "node:vm"
import { isRecord } from "../../runtime/lists.js"
import { printable } from "../../runtime/text.js"
import { Gate } from "./gate.js"

/** Give the host a longer timeout than this. */
export const DEADLINE_MS = 8000
const LARGEST_INPUT = 64 * 1024 * 1024

/** A refusal's reason, what to print as JSON, or both. With nothing, the host goes on as it would. */
export type Answer =
  { readonly refusal: string; readonly output?: object } | { readonly output: object } | undefined

/** Translates between one host and the gate. */
export type Dialect = (
  input: Readonly<Record<string, unknown>>,
  gate: Gate,
  args: readonly string[],
) => Promise<Answer>

/** The `main` of a host's hook.ts. Its first argument is the host's process id. A host that `blocksWhenLate` by itself is spared the thread that watches for that. */
export function hookOf(
  dialect: Dialect,
  { blocksWhenLate = false } = {},
): (folder: string, args: readonly string[]) => void {
  return (folder, [pid, ...args]) => {
    process.exitCode = 2
    process.on("uncaughtException", failed)
    setTimeout(() => failed(new Error(`it had no answer within ${DEADLINE_MS} ms`)), DEADLINE_MS)
    const answer = async (): Promise<Answer> =>
      dialect(readInput(), new Gate(folder, Number(pid) || process.ppid), args)
    // No timer interrupts code that does not wait, such as the judging of a call.
    const answered: Promise<Answer> = blocksWhenLate
      ? answer()
      : Reflect.set(globalThis, "toolcribAnswer", answer) &&
        runInThisContext("toolcribAnswer()", { timeout: DEADLINE_MS })
    answered
      .then((given) => {
        if (given?.output) writeAll(1, JSON.stringify(given.output))
        if (given && "refusal" in given) refuse(given.refusal)
        process.exit(0)
      })
      .catch(failed)
  }
}

function readInput(): Record<string, unknown> {
  const chunks: Buffer[] = []
  for (let size = 0; ; ) {
    const chunk = Buffer.allocUnsafe(64 * 1024)
    const read = untilReady(() => readSync(0, chunk))
    if (read === 0) break
    size += read
    if (size > LARGEST_INPUT) throw new Error(`its input is larger than ${LARGEST_INPUT} bytes`)
    chunks.push(chunk.subarray(0, read))
  }
  const input: unknown = JSON.parse(Buffer.concat(chunks).toString())
  if (!isRecord(input)) throw new Error("its input is not an object")
  return input
}

/** Node's own streams take longer to load than all the rest of a call. */
function writeAll(file: number, text: string): void {
  for (let rest = Buffer.from(text); rest.length > 0; )
    rest = rest.subarray(untilReady(() => writeSync(file, rest)))
}

/** A host's pipe may be one that does not block. */
function untilReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer()
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error
    }
  }
}

function refuse(reason: string): never {
  try {
    writeAll(2, `${reason}\n`)
  } finally {
    process.exit(2)
  }
}

function failed(error: unknown): never {
  const why = printable(error instanceof Error ? error.message : String(error))
  refuse(
    `toolcrib's hook failed, so this call is refused: ${why}. A person should run toolcrib generate, then toolcrib check.`,
  )
}
