import { resolve } from "node:path"
import { InvalidToolConfigError, ToolcribError, throwIfAny } from "../runtime/errors.js"
import type { DecisionEvent } from "../runtime/guard-types.js"
import { Problems } from "../runtime/problems.js"
import { satisfying, shape } from "../runtime/readers.js"
import { printable, quote } from "../runtime/text.js"
import { appendLine } from "./append-line.js"
import { LOG_VERSION, type LogLine } from "./log-format.js"
import { rotate } from "./rotate.js"

/** When `fileSink` rotates its file, and how many it keeps. */
export interface FileSinkOptions {
  /** The file is rotated once it has reached this size. 10 MiB by default. */
  readonly maxBytes?: number | undefined
  /** How many rotated files are kept. 5 by default. */
  readonly keep?: number | undefined
}

/** A decision could not be written to its log. */
export class SinkError extends ToolcribError {
  readonly _tag = "SinkError"
}

const count = satisfying(
  "a whole number from 1 up",
  (value) => Number.isInteger(value) && (value as number) >= 1,
  1,
)
const readOptions = shape<FileSinkOptions>({ maxBytes: count, keep: count })

/**
 * Appends each decision to a file of JSON Lines, which several processes may share. It writes before it returns.
 *
 * @example
 * ```ts
 * import { guard } from "toolcrib/runtime"
 * import { fileSink } from "toolcrib/sinks"
 * import { agents } from "./generated/agents.js"
 *
 * guard(agents.indexer, { onDecision: fileSink(".toolcrib/decisions.jsonl") })
 * ```
 */
export function fileSink(path: string, options: FileSinkOptions = {}): (event: DecisionEvent) => void {
  const problems = new Problems()
  const place = { path: [], where: "the arguments of fileSink" }
  if (typeof path !== "string" || path === "") problems.expected(place, "the path of a file", path)
  const { maxBytes = 10 * 2 ** 20, keep = 5 } = readOptions(problems, place, options)
  throwIfAny(problems, InvalidToolConfigError)
  const file = resolve(path)

  return (event) => {
    const line: LogLine = { version: LOG_VERSION, ...event }
    try {
      // JSON leaves some control characters as they are. Escaped, they neither end a line nor steer a terminal.
      if (appendLine(file, `${printable(JSON.stringify(line))}\n`) >= maxBytes) rotate(file, maxBytes, keep)
    } catch (cause) {
      throw new SinkError(`cannot write the log ${quote(file)}: ${printable((cause as Error).message)}`, {
        cause,
      })
    }
  }
}
