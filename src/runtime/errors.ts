import { PROBLEMS_SHOWN, type Problem, type Problems } from "./problems.js"
import { quote, quoteAll } from "./text.js"

/** The base of every error that toolcrib throws. Tell them apart by `_tag`. */
export abstract class ToolcribError extends Error {
  abstract readonly _tag: string

  override get name(): string {
    return this._tag
  }
}

/** An error that lists everything wrong with one input. */
export abstract class InputError extends ToolcribError {
  constructor(readonly problems: readonly Problem[]) {
    const lines = problems
      .slice(0, PROBLEMS_SHOWN)
      .map(({ message, hint }) => (hint ? `${message}\n  ${hint}` : message))
    if (problems.length > PROBLEMS_SHOWN) lines.push(`and ${problems.length - PROBLEMS_SHOWN} more`)
    super(lines.join("\n"))
  }
}

/** Names that are no tool of the registry. `tool` and `nearest` are those of the first problem. */
export class UnknownToolError extends InputError {
  readonly _tag = "UnknownToolError"
  readonly tool: unknown = this.problems[0]?.value
  readonly nearest: string | undefined = this.problems[0]?.nearest
}

/** Thrown for a toolset, a server or a registry that is wrong. */
export class InvalidRegistryError extends InputError {
  readonly _tag = "InvalidRegistryError"
}

/** Thrown for a policy, a role or a generated module that is wrong. */
export class InvalidPolicyError extends InputError {
  readonly _tag = "InvalidPolicyError"
}

/** A level, a connection or a session's options has the wrong shape. */
export class InvalidToolConfigError extends InputError {
  readonly _tag = "InvalidToolConfigError"
}

/** A stored session is damaged, of an unknown version, or of an agent that the policy lacks. */
export class InvalidSessionError extends InputError {
  readonly _tag = "InvalidSessionError"
}

/** Thrown when a session needs an app that the user has not connected. */
export class MissingAppsError extends ToolcribError {
  readonly _tag = "MissingAppsError"

  constructor(
    readonly agent: string,
    readonly missingApps: readonly string[],
  ) {
    super(
      `agent ${quote(agent)} needs an active connection to ${quoteAll(missingApps)}. Connect, then retry.`,
    )
  }
}

/** A host cannot hold an agent to its grant, so it gets no settings at all. */
export class UnenforceableError extends ToolcribError {
  readonly _tag = "UnenforceableError"

  constructor(
    readonly host: string,
    readonly agent: string,
    readonly field: string,
    why: string,
  ) {
    super(`${host} cannot hold agent ${quote(agent)} to its grant with ${quote(field)}: ${why}`)
  }
}

type InputErrorClass<Failure> = new (problems: readonly Problem[]) => Failure

/** An `UnknownToolError` if wrong tool names are all that was found, else an `Otherwise`. */
export function errorOf<Failure>(
  { found }: Problems,
  Otherwise: InputErrorClass<Failure>,
): UnknownToolError | Failure {
  return found.every((problem) => problem.unknown === "tool")
    ? new UnknownToolError(found)
    : new Otherwise(found)
}

export function throwIfAny(problems: Problems, Otherwise: InputErrorClass<InputError>): void {
  if (problems.found.length > 0) throw errorOf(problems, Otherwise)
}
