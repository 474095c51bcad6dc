// The one list of kinds. Its named exports are those of `toolcrib`.

import type { LimitKind } from "../runtime/restriction.js"
import { commandsKind } from "./commands.js"
import { domainsKind } from "./domains.js"
import { filesKind } from "./files.js"
import { oneOfKind } from "./one-of.js"
import { pathsKind } from "./paths.js"
import { protectedKind } from "./protected.js"

export { commands } from "./commands.js"
export { domains } from "./domains.js"
export { oneOf } from "./one-of.js"
export { paths } from "./paths.js"

const KINDS = [filesKind, protectedKind, commandsKind, pathsKind, domainsKind, oneOfKind] as const
export default KINDS

type LimitOf<Kind> = Kind extends LimitKind<infer Limit> ? Limit : never

/** What one argument may be. */
export type Limit = LimitOf<(typeof KINDS)[number]>
