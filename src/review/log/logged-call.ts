import type { Catalog, CatalogTool } from "../../runtime/catalog.js"
import type { DecisionEvent } from "../../runtime/guard-types.js"

/** The tool that an event names today: by its id, by a former name, or as one of an open server's. */
export function toolOf(catalog: Catalog, { tool }: DecisionEvent): CatalogTool | undefined {
  const [open] = Object.keys(catalog.find(tool) ? {} : (catalog.openSourceOf(tool)?.tools ?? {}))
  return catalog.find(open ?? tool)
}

/** Did the call surely lack this argument, which its event lacks? */
export function wasOmitted(argument: string, { does, source }: CatalogTool, event: DecisionEvent): boolean {
  const named = Object.values(does).flat()
  if (event.enforced || !named.includes(argument)) return false
  // An observing guard logs what `does` names, if it knew the tool's `does` at the time.
  return (
    named.some((other) => Object.hasOwn(event.input, other)) ||
    (source.builtIn === true && event.code !== "not-granted")
  )
}
