import { ToolcribError } from "../../../runtime/errors.js"

/** A probe could not run to its end, so it says nothing about tools. */
export class ProbeError extends ToolcribError {
  readonly _tag = "ProbeError"
}
