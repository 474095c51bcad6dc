import * as Effect from "effect/Effect"
import { CannotRunError } from "../project/project-error.js"
import type { Catalog, CatalogTool } from "../runtime/catalog.js"
import { nearest } from "../runtime/nearest.js"
import { quote } from "../runtime/text.js"

/** The grant of an agent that was named on the command line. */
export function grantNamed<Grant>(
  grants: Readonly<Record<string, Grant>>,
  name: string,
): Effect.Effect<Grant, CannotRunError> {
  const grant = grants[name]
  return grant ? Effect.succeed(grant) : unknown("agent", name, Object.keys(grants))
}

/** The tool of an id, a spelling or an alias that was given on the command line. */
export function toolNamed(catalog: Catalog, name: string): Effect.Effect<CatalogTool, CannotRunError> {
  const tool = catalog.find(name)
  if (tool) return Effect.succeed(tool)
  const group = catalog.expand(name)
  if (!group) return unknown("tool", name, Object.keys(catalog.positions))
  const what = group.length === 0 ? "is retired, so no agent holds it." : "is a whole server. Name one tool."
  return Effect.fail(new CannotRunError(`${quote(name)} ${what}`))
}

function unknown(kind: string, name: string, known: readonly string[]): Effect.Effect<never, CannotRunError> {
  const near = nearest(name, known)
  const hint = near === undefined ? `toolcrib show lists the ${kind}s.` : `Did you mean ${quote(near)}?`
  return Effect.fail(new CannotRunError(`unknown ${kind} ${quote(name)}\n  ${hint}`))
}
