import type { Readable, Writable } from "node:stream"
import * as Context from "effect/Context"

export type OutputStream = Writable & { readonly isTTY?: boolean; readonly columns?: number }

/** What a command takes from the process that runs it. */
export interface Io {
  readonly cwd: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly stdin: Readable
  readonly stdout: OutputStream
  readonly stderr: OutputStream
}

export function processIo(): Io {
  return {
    cwd: process.cwd(),
    env: process.env,
    // Node opens the stream when it is first asked for, and only the proxy reads it.
    get stdin() {
      return process.stdin
    },
    stdout: process.stdout,
    stderr: process.stderr,
  }
}

/** `main` provides it to every command. */
export const Io = Context.Reference<Io>("toolcrib/Io", { defaultValue: processIo })
