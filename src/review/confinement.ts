import {
  type Confinement,
  confinementOf,
  confinementWidenings,
  describeConfinement,
} from "../limits/sandbox.js"
import type { CatalogTool } from "../runtime/catalog.js"
import type { CompiledGrant } from "../runtime/compiled-grant.js"
import type { Widening } from "../runtime/restriction.js"

/** Says so if this tool runs commands on this machine, and no sandbox of toolcrib's holds them. */
export function unconfinedShell({ agent }: CompiledGrant, tool: CatalogTool): string | undefined {
  const runs = tool.does.shell !== undefined && tool.source.local !== false
  if (!runs || agent.restrictionsOn(tool).some(({ confine }) => confine)) return undefined
  return agent.data.sandbox === "external"
    ? 'unconfined shell: with sandbox: "external", you confine the process'
    : "unconfined shell: what it runs can do all that its user can"
}

export function isOfLocalServer({ source }: CatalogTool): boolean {
  return source.server !== undefined && source.local !== false
}

function hasLocalServer(grant: CompiledGrant): boolean {
  const ceiling = grant.states().pick(grant.catalog.tools, "ceiling")
  return ceiling.some(isOfLocalServer)
}

function serverConfinement(grant: CompiledGrant): Confinement | undefined {
  const confinement = confinementOf(grant.agent.data, grant.agent.policy.data.protected)
  return confinement && hasLocalServer(grant) ? confinement : undefined
}

/** The sandbox in which the proxy starts this agent's servers. No call is judged by it, so it is no tool's restriction. */
export function describeServerSandbox(grant: CompiledGrant): string | undefined {
  const confinement = serverConfinement(grant)
  return confinement && `the proxy starts its servers ${describeConfinement(confinement)}`
}

export function serverWidenings(
  narrow: CompiledGrant | undefined,
  wide: CompiledGrant | undefined,
): readonly Widening[] {
  const old = narrow && serverConfinement(narrow)
  if (!old || !wide || !hasLocalServer(wide)) return []
  const now = serverConfinement(wide)
  const started = "the proxy starts its servers"
  if (!now) return [{ gain: `${started} with no sandbox`, loss: `${started} in a sandbox` }]
  // What files allows is reported with each tool that it binds.
  return confinementWidenings({ ...old, files: now.files }, now).map(({ gain, loss }) => ({
    gain: `for its servers, ${gain}`,
    loss: `for its servers, ${loss}`,
  }))
}
