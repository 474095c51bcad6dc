// What a grant asks of a host, beyond a verdict on each call.

import type { CompiledGrant } from "./compiled-grant.js"

/** The host must be able to ask a person about some calls of this tool. */
export function mayNeedApproval(grant: CompiledGrant, tool: string): boolean {
  return grant.restrictionsOn(tool).some(({ code }) => code === "needs-approval")
}

/** The host must tell how a call of this tool ended. */
export function recordsSuccess(grant: CompiledGrant, tool: string): boolean {
  return grant.restrictionsOn(tool).some(({ history }) => history?.records === "success")
}
