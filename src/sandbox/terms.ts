import type { AgentData, Files, ProtectedFiles, Sandbox } from "../runtime/policy-data.js"

/** Does toolcrib confine this agent's commands and local servers? */
export function hasSandbox({ files, sandbox }: Pick<AgentData, "files" | "sandbox">): boolean {
  return sandbox !== "external" && (files ?? sandbox) !== undefined
}

/** All that decides one sandbox, as plain data. */
export interface Terms {
  /** The real working directory. */
  readonly root: string
  readonly files: Files
  readonly sandbox: Sandbox
  readonly protected?: ProtectedFiles | undefined
  /** Where any agent of the policy may write, and so put a link. */
  readonly writableBases: readonly string[]
  /** What the model is told after a command that failed. */
  readonly advice: string
  /** Further absolute paths that hold the program to be run. */
  readonly programs?: readonly string[]
  /** It is a server whose every path is judged by the guard, so a file that appears meanwhile is someone else's. */
  readonly isJudged?: boolean
}
