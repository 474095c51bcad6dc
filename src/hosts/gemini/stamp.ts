// Gemini runs a call whose hook was late or skipped, and in ACP mode it runs none for a call. But it applies its policy
// files to the arguments that a hook gives back. So the hook stamps each call of a built-in, and a rule denies the rest.

import { relative, resolve } from "node:path"
import { SHELL } from "./names.js"

type Input = Readonly<Record<string, unknown>>

/** It sorts before every other argument. */
const KEY = "!toolcrib"
/** Gemini judges each part of a command line again, with only `dir_path` beside it. So the stamp is a detour in that. */
const DETOUR = "+toolcrib/../"

/** The schema of write_todos allows no further argument. */
export const takesStamp = (tool: string): boolean => tool !== "write_todos"

export function stamped(tool: string, input: Input, cwd: string): Input {
  if (tool === SHELL)
    return { ...input, dir_path: DETOUR + relative(cwd, resolve(cwd, String(input.dir_path ?? ""))) }
  return takesStamp(tool) ? { ...input, [KEY]: true } : input
}

/** A model may repeat the stamp from a resumed session. */
export function unstamped({ [KEY]: _, ...input }: Input): Input {
  return input
}

/** For `argsPattern`, which sees the arguments as sorted JSON with a NUL on both sides of each. It has no lookahead. */
export function stampPatterns(tool: string): { readonly present: string; readonly absent: string } {
  if (tool !== SHELL) return { present: `^\\{\\x00"${KEY}":`, absent: '^\\{(\\}|\\x00"[^!])' }
  return {
    present: `\\x00"dir_path":"\\${DETOUR}`,
    absent:
      '\\x00"dir_path":([^"]|"[^+])|\\x00"(command|delay_ms|description)":[^\\x00]*\\x00(\\}|,\\x00"[^d])',
  }
}
