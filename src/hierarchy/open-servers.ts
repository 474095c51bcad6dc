// Fills a registry's open sources with the tools that a session's servers offer.

import { type Catalog, prefixOf, type Servers } from "../runtime/catalog.js"
import type { CompiledGrant } from "../runtime/compiled-grant.js"
import { CompiledPolicy } from "../runtime/compiled-policy.js"
import { dictionary, groupBy, sorted } from "../runtime/lists.js"
import { idOf, spellingOf } from "../runtime/names.js"
import { inside, type Place, type Problems } from "../runtime/problems.js"
import { nullable, type Reader, recordOf, satisfying } from "../runtime/readers.js"
import { quote, quoteAll } from "../runtime/text.js"

const MOST_TOOLS = 10_000
const LONGEST_NAME = 256

/** The names of each server's tools. `null` for one that is down. */
export type OfferedServers = Readonly<Record<string, readonly string[] | null | undefined>>

// What is in a list comes from a tenant's server, so `usable` passes over what is wrong there.
const readServers: Reader<OfferedServers> = recordOf(
  nullable(satisfying("a list of names", Array.isArray, [])),
)

const PLACE: Place = {
  path: ["servers"],
  where: ([, server]) => ({ where: server === undefined ? "servers" : `${quote(server)} of servers` }),
}
const withNone = new WeakMap<CompiledPolicy, CompiledPolicy>()

/** The grant with these servers in place of its open sources. Without `given`, a session keeps those that it has. */
export function withServers(problems: Problems, grant: CompiledGrant, given: unknown): CompiledGrant {
  const { policy } = grant.agent
  if (given == null) {
    if (policy.servers || policy.catalog.open.length === 0) return grant
    if (!withNone.has(policy)) withNone.set(policy, new CompiledPolicy(policy.data, policy.kinds, {}))
    return grant.movedTo(withNone.get(policy) as CompiledPolicy)
  }
  const offered = readServers(problems, PLACE, given)
  for (const server of Object.keys(offered).filter((name) => !isOpen(policy.catalog, name))) {
    const patterns = quoteAll(policy.catalog.open.map((source) => source.server))
    const hint = patterns
      ? `Its name must match ${patterns}, with only letters, digits, - and single _.`
      : "The registry has no openServer."
    problems.unknown({ ...inside(PLACE, server), where: "servers" }, "server", server, [], hint)
  }
  return grant.movedTo(new CompiledPolicy(policy.data, policy.kinds, usable(policy.catalog, offered)))
}

export function isOpen({ open }: Catalog, server: string): boolean {
  // With "__", the name of a whole server could be that of another's tool.
  return /^(?!.*__)[\w-]+$/.test(server) && open.some((source) => server.startsWith(prefixOf(source)))
}

/** A tenant's server chooses these names, so one that cannot be told from another is left out, and stops no session. */
function usable(catalog: Catalog, offered: OfferedServers): Servers {
  const servers = sorted(Object.keys(offered)).filter((server) => isOpen(catalog, server))
  const tools = servers.flatMap((server) =>
    sorted((offered[server] ?? []).slice(0, MOST_TOOLS).filter((name) => typeof name === "string"))
      .filter((name) => name !== "" && name.length <= LONGEST_NAME && !/[*(]/.test(name))
      .map((name) => ({ server, name, spelling: spellingOf(server, name) })),
  )
  const isRegistered = (name: string): boolean => {
    const tool = catalog.find(name)
    return tool !== undefined && tool.id === tool.declaredAs
  }
  const distinct = [...groupBy(tools, ({ spelling }) => spelling).values()]
    .flatMap((alike) => (alike.length === 1 ? alike : []))
    .filter(({ server, name, spelling }) => !isRegistered(spelling) && !isRegistered(idOf(server, name)))
  const byServer = groupBy(distinct, ({ server }) => server)
  return dictionary(
    servers.map((server) => [server, Object.freeze(byServer.get(server)?.map(({ name }) => name) ?? [])]),
  )
}
