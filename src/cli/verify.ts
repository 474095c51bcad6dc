import * as Effect from "effect/Effect"
import type { Host } from "../hosts/host.js"
import { compiled, loadProject } from "../project/config.js"
import { grantNamed } from "../review/named.js"
import { agrees, verify } from "../review/verify.js"
import { sorted } from "../runtime/lists.js"
import { printable } from "../runtime/text.js"
import { HOSTS } from "./hosts.js"
import { count, stderr, stdout } from "./output.js"
import { asJson } from "./reports/json.js"
import { verificationText } from "./reports/verify.js"
import type { GlobalOptions } from "./run.js"

interface VerifyOptions extends GlobalOptions {
  /** One that has a verifier. */
  readonly host: string
  readonly format: "text" | "json"
}

export const verifyCommand = Effect.fnUntraced(function* (agents: readonly string[], options: VerifyOptions) {
  const project = yield* loadProject(options.config)
  const { catalog, grants: all } = compiled(project.data)
  const names = sorted(agents.length > 0 ? agents : Object.keys(all))
  const grants = yield* Effect.forEach(names, (name) => grantNamed(all, name))
  const host = HOSTS.find(({ name }) => name === options.host) as Required<Host>
  const verifier = yield* host.verifier(project)

  const out = yield* stdout
  const err = yield* stderr
  err.say(`Running ${count(grants.length, "agent")} against a scripted model.`)
  let done = 0
  const verification = yield* verify(verifier, catalog, grants, ({ agent }) =>
    err.say(`[${++done}/${grants.length}] ${printable(agent)}`),
  )
  out.say(
    options.format === "json" ? asJson(verification) : verificationText(verifier.title, verification, out),
  )
  return verification.agents.every(agrees) ? 0 : 1
})
