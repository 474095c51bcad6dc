import * as Effect from "effect/Effect"
import type { Project } from "../../project/config.js"
import { locatorFor } from "../../project/config-failure.js"
import { ProjectError } from "../../project/project-error.js"
import { UnenforceableError } from "../../runtime/errors.js"

/** What hosts cannot enforce, each at its field in the config. A field such as `limits.Bash` is a path. */
export function unenforceable({ config }: Project, errors: readonly UnenforceableError[]): ProjectError {
  const locator = locatorFor(config)
  const error = new ProjectError(
    errors.map(({ agent, field, message }) => {
      const inAgent = ["agents", agent, ...field.split(/\.(.*)/s, 2)]
      const path = ["rules", "main", "hosts", "mode"].includes(field) ? [field] : inAgent
      const spot = locator?.find({ path, message }, undefined)
      return { file: config, ...(spot && { line: spot.line, column: spot.column }), message }
    }),
  )
  return Object.assign(error, { cause: errors[0] })
}

/** Runs code that may throw an `UnenforceableError`, and fails with its place in the config. */
export function enforcing<Value>(project: Project, make: () => Value): Effect.Effect<Value, ProjectError> {
  return Effect.suspend(() => {
    try {
      return Effect.succeed(make())
    } catch (error) {
      return error instanceof UnenforceableError
        ? Effect.fail(unenforceable(project, [error]))
        : Effect.die(error)
    }
  })
}
