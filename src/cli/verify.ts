import * as Effect from "effect/Effect"
import type { Host } from "../hosts/host.js"
import { compiled, loadProject } from "../project/config.js"
import { CannotRunError } from "../project/project-error.js"
import { grantNamed } from "../review/named.js"
import { agrees, type Verification, verify } from "../review/verify.js"
import { sorted } from "../runtime/lists.js"
import { printable } from "../runtime/text.js"
import { HOSTS } from "./hosts.js"
import { count, stderr, stdout } from "./output.js"
import { asJson } from "./reports/json.js"
import { verificationText } from "./reports/verify.js"
import type { GlobalOptions } from "./run.js"

interface VerifyOptions extends GlobalOptions {
  /** One that has a verifier. */
  readonly host?: string
  readonly format: "text" | "json"
}

export const verifyCommand = Effect.fnUntraced(function* (agents: readonly string[], options: VerifyOptions) {
  const project = yield* loadProject(options.config)
  const { catalog, grants: all } = compiled(project.data)
  const names = sorted(agents.length > 0 ? agents : Object.keys(all))
  const grants = yield* Effect.forEach(names, (name) => grantNamed(all, name))
  const out = yield* stdout
  const err = yield* stderr
  const { hosts = [] } = project.data
  const able = HOSTS.filter((host) => host.verifier !== undefined)
  const wanted = options.host === undefined && hosts.length > 0 ? hosts : [options.host ?? able[0]?.name]
  const runs = able
    .filter(({ name }) => wanted.includes(name))
    .flatMap(({ name, verifier, commandVerifier }) =>
      commandVerifier && hosts.includes(name)
        ? [
            { name, find: commandVerifier },
            { name: `${name}-sdk`, find: verifier },
          ]
        : { name, find: verifier },
    )
  const isByHost = runs.length > 1 || wanted === hosts

  const verifications: Record<string, Verification> = {}
  for (const { name, find } of runs) {
    const verifier = yield* Effect.catchIf(
      (find as Required<Host>["verifier"])(project),
      () => runs.length > 1,
      ({ message }) => Effect.sync(() => void err.say(`Skipped ${name}: ${message}`)),
    )
    if (!verifier) continue
    const own = grants.filter((grant) => verifier.agents?.includes(grant.name) ?? true)
    err.say(`Running ${count(own.length, "agent")} against a scripted model${isByHost ? ` on ${name}` : ""}.`)
    let done = 0
    const verification = yield* verify(verifier, catalog, own, ({ agent }) =>
      err.say(`[${++done}/${own.length}] ${printable(agent)}`),
    )
    const gap = Object.keys(verifications).length > 0 ? "\n" : ""
    if (options.format === "text") out.say(gap + verificationText(verifier.title, verification, out))
    verifications[name] = verification
  }
  const results = Object.values(verifications)
  if (results.length === 0)
    return yield* Effect.fail(new CannotRunError("none of the policy's hosts is installed."))
  if (options.format === "json") out.say(asJson(isByHost ? verifications : results[0]))
  return results.every(({ agents }) => agents.every(agrees)) ? 0 : 1
})
