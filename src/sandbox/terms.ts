import type { Files, ProtectedFiles, Sandbox } from "../runtime/policy-data.js"

/** All that decides one sandbox, as plain data. */
export interface Terms {
  /** The real working directory. */
  readonly root: string
  readonly files: Files
  readonly sandbox: Sandbox
  readonly protected?: ProtectedFiles | undefined
  /** What the model is told after a command that failed. */
  readonly advice: string
  /** Further absolute paths that hold the program to be run. */
  readonly programs?: readonly string[]
  /** It is a server whose every path is judged by the guard, so a file that appears meanwhile is someone else's. */
  readonly isJudged?: boolean
}
