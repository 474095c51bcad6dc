import { ToolcribError } from "../runtime/errors.js"

/** A place in a file. Lines and columns count from 1. */
export interface Position {
  readonly file: string
  readonly line?: number
  readonly column?: number
}

/** One thing wrong in a project's file, as a compiler would tell it. */
export interface Finding extends Position {
  /** An error does not do what it says. A warning gives more than it seems to. A note is no fault. */
  readonly severity?: "error" | "warning" | "note"
  readonly message: string
  readonly hint?: string | undefined
}

/** A finding from a check that does not know the place. */
export type Unplaced = Omit<Finding, keyof Position>

/** Something is wrong with the project's files. The command line exits with 1. */
export class ProjectError extends ToolcribError {
  readonly _tag = "ProjectError"

  constructor(readonly findings: readonly Finding[]) {
    super(findings.map((finding) => `${finding.file}: ${finding.message}`).join("\n"))
  }
}

/** A command could not do its work at all. The command line exits with 2. */
export class CannotRunError extends ToolcribError {
  readonly _tag = "CannotRunError"
}
