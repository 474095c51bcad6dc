import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { UnenforceableError } from "../../runtime/errors.js"
import { recordsSuccess } from "../../runtime/needs.js"
import { quote } from "../../runtime/text.js"
import { grantedBuiltIns, holdsBuiltIn } from "../coding/built-ins.js"
import { BUILT_INS, HOST, mcpNames, namespaceOf, observes, plain } from "./tools.js"

/** Codex shortens a longer name. */
const LONGEST_NAME = 128

/** Throws an `UnenforceableError` for what Codex cannot hold this agent to. */
export function assertEnforceable(grant: CompiledGrant): void {
  if (observes(grant)) return
  const refuse = (field: string, why: string): never => {
    throw new UnenforceableError(HOST, grant.name, field, why)
  }
  const names = mcpNames(grant.catalog)
  const served = names.granted(grant)
  for (const { id, server, tool, name } of served) {
    const other = names.tools.find(
      (each) => each.server !== server && namespaceOf(each.server) === namespaceOf(server),
    )
    if (other)
      refuse(
        "role",
        `it cannot tell the servers ${quote(server)} and ${quote(other.server)} apart. Rename one.`,
      )
    if (name !== `${namespaceOf(server)}__${plain(tool)}`)
      refuse(
        "role",
        `it spells ${quote(id)} in several ways, as "_" stands between the server and the tool. Rename one.`,
      )
    if (name.length > LONGEST_NAME)
      refuse("role", `it shortens the name of ${quote(id)}. Give the server a shorter one.`)
  }
  const builtIns = grantedBuiltIns(BUILT_INS, grant).flatMap((name) => BUILT_INS[name]?.as ?? [])
  for (const tool of [...builtIns, ...served.map(({ id }) => id)].filter((each) => grant.can(each)))
    if (grant.restrictionsOn(tool).some(({ field }) => field === "confirm"))
      refuse(
        "confirm",
        `its hook cannot ask a person about ${quote(tool)}. Take the tool out of confirm, or out of the role.`,
      )
  if (holdsBuiltIn(grant, "Bash") && recordsSuccess(grant, "Bash"))
    refuse(
      "rules",
      'it does not tell a hook whether a command succeeded. Name another tool than "Bash" in until.',
    )
}
