import { familyOf } from "./family.js"
import type { GeneratedGrants } from "./generated-grant.js"
import type { Grant } from "./grant.js"
import { IndexedGrant } from "./indexed-grant.js"
import { dictionary } from "./lists.js"
import type { Limiter, PolicyData } from "./policy-data.js"

/** Gives the grants of a compiled policy. A generated module calls it; your own code need not. */
export function defineGrants<const Policy extends PolicyData>(
  policy: Policy,
  limiter?: Limiter,
): GeneratedGrants<Policy> {
  const family = familyOf(policy, limiter)
  const relatives = new Map<string, Grant>()
  for (const name of family.agents.keys()) new IndexedGrant(family, name, relatives)
  // The literal types are read off the same data as the values.
  return dictionary(relatives) as GeneratedGrants<Policy>
}
