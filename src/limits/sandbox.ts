import type { Sandbox } from "../runtime/policy-data.js"
import { shape, strings } from "../runtime/readers.js"
import type { RestrictionKind } from "../runtime/restriction.js"

const readSandbox = shape<Sandbox>({ write: strings, domains: strings, env: strings })

/** Runs each command line of an agent in a sandbox. */
export const sandboxKind: RestrictionKind = {
  key: "sandbox",
  read: (problems, place, value) => (value === "external" ? value : readSandbox(problems, place, value)),
  on: () => [],
}
