// A decision log is JSON Lines. A full file becomes <path>.1, the one before it <path>.2, and so on.

import { existsSync, readdirSync } from "node:fs"
import { basename, dirname } from "node:path"
import type { DecisionEvent } from "../runtime/guard-types.js"

export const LOG_VERSION = 1

/** One line of a log. */
export interface LogLine extends DecisionEvent {
  readonly version: typeof LOG_VERSION
}

/** The files of the log at `path` that exist, oldest first. */
export function logFiles(path: string): string[] {
  if (!existsSync(dirname(path))) return []
  const prefix = `${basename(path)}.`
  const rotated = readdirSync(dirname(path))
    .filter((name) => name.startsWith(prefix))
    .map((name) => name.slice(prefix.length))
    .filter((suffix) => /^[1-9]\d*$/.test(suffix))
    .sort((a, b) => Number(b) - Number(a))
    .map((suffix) => `${path}.${suffix}`)
  return existsSync(path) ? [...rotated, path] : rotated
}
