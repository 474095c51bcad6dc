import type { Catalog } from "../runtime/catalog.js"
import { sorted } from "../runtime/lists.js"
import type { ToolFilter } from "../runtime/tool-states.js"
import type { Connection } from "./session-options.js"

export function isActive(connection: Connection): boolean {
  return connection.status === "active"
}

/** The connected apps in lower case, since app names compare without regard to case. */
export function connectedApps(connections: readonly Connection[]): ReadonlySet<string> {
  const apps = new Set<string>()
  for (const connection of connections) if (isActive(connection)) apps.add(connection.app.toLowerCase())
  return apps
}

/** Each app once, as it was first written. */
export function distinctApps(apps: readonly string[]): readonly string[] {
  return sorted(new Map(apps.toReversed().map((app) => [app.toLowerCase(), app])).values())
}

export function missingApps(required: readonly string[], connected: ReadonlySet<string>): readonly string[] {
  return required.filter((app) => !connected.has(app.toLowerCase()))
}

export function denyUnconnected(catalog: Catalog, filter: ToolFilter, connected: ReadonlySet<string>): void {
  for (const [app, tools] of catalog.apps) if (app !== undefined && !connected.has(app)) filter.deny(tools)
}
