import { ToolcribError } from "../runtime/errors.js"
import { quote, quoteAll } from "../runtime/text.js"

/** The request obliges the model to call a tool that it may not be shown. */
export class ForcedToolError extends ToolcribError {
  readonly _tag = "ForcedToolError"

  constructor(
    readonly field: string,
    readonly tools: readonly string[],
  ) {
    super(
      `${field} forces a call of ${quoteAll(tools) || "no tool"}, which is not advertised. Force a tool that is granted, or let the model choose.`,
    )
  }
}

/** A part of the request that carries tools has a shape in which they cannot be read. */
export class InvalidRequestError extends ToolcribError {
  readonly _tag = "InvalidRequestError"

  constructor(
    readonly field: string,
    expected: string,
    found: unknown,
  ) {
    super(`expected ${expected} but found ${quote(found)} in ${field}`)
  }
}

/** A step did something other than drop and rewrite tools. `step` counts from 1. */
export class InvalidStepError extends ToolcribError {
  readonly _tag = "InvalidStepError"

  constructor(
    readonly step: number,
    what: string,
  ) {
    super(`step ${step} ${what}. A step returns, at once, some of the tools that it was given.`)
  }
}
