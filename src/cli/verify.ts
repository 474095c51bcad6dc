import * as Effect from "effect/Effect"
import { compiled, loadProject } from "../project/config.js"
import { Io } from "../project/io.js"
import { installedSdk } from "../review/installed-sdk.js"
import { grantNamed } from "../review/named.js"
import { agrees, verify } from "../review/verify.js"
import { sorted } from "../runtime/lists.js"
import { printable } from "../runtime/text.js"
import { count, stderr, stdout } from "./output.js"
import { asJson } from "./reports/json.js"
import { verificationText } from "./reports/verify.js"
import type { GlobalOptions, Outcome } from "./run.js"

interface VerifyOptions extends GlobalOptions {
  readonly format: "text" | "json"
}

export const verifyCommand: (agents: readonly string[], options: VerifyOptions) => Outcome =
  Effect.fnUntraced(function* (agents: readonly string[], options: VerifyOptions) {
    const { config, data } = yield* loadProject(options.config)
    const { catalog, grants: all } = compiled(data)
    const names = sorted(agents.length > 0 ? agents : Object.keys(all))
    const grants = yield* Effect.forEach(names, (name) => grantNamed(all, name))
    const sdk = yield* installedSdk(config, (yield* Io).cwd)

    const out = yield* stdout
    const err = yield* stderr
    err.say(`Running ${count(grants.length, "agent")} against a scripted model.`)
    let done = 0
    const verification = yield* verify(sdk, catalog, grants, ({ agent }) =>
      err.say(`[${++done}/${grants.length}] ${printable(agent)}`),
    )
    out.say(options.format === "json" ? asJson(verification) : verificationText(verification, out))
    return verification.agents.every(agrees) ? 0 : 1
  })
