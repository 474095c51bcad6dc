import { ToolcribError } from "../../runtime/errors.js"
import type { DecisionCode } from "../../runtime/grant.js"

/** Why a call did not run. The model gets the message as the tool's error. */
export class RefusedCallError extends ToolcribError {
  readonly _tag = "RefusedCallError"

  constructor(
    readonly tool: string,
    reason: string,
    readonly code: DecisionCode,
  ) {
    super(reason)
  }
}
