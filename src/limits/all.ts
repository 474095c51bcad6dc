// The one list of kinds. Its named exports are those of `toolcrib`.

import type { LimitKind } from "../runtime/restriction.js"
import { commandsKind } from "./commands.js"
import { domainsKind } from "./domains.js"
import { emailsKind } from "./emails.js"
import { fieldsKind } from "./fields.js"
import { filesKind } from "./files.js"
import { historyKind } from "./history.js"
import { oneOfKind } from "./one-of.js"
import { pathsKind } from "./paths.js"
import type { Absent, Optional } from "./presence.js"
import { protectedKind } from "./protected.js"
import { rangeKind } from "./range.js"
import { sandboxKind } from "./sandbox.js"

export { fromContext } from "../runtime/context.js"
export { commands } from "./commands.js"
export { domains } from "./domains.js"
export { emails } from "./emails.js"
export { fields } from "./fields.js"
export { oneOf } from "./one-of.js"
export { paths } from "./paths.js"
export { absent, optional } from "./presence.js"
export { range } from "./range.js"

/** Every kind of restriction. */
const KINDS = [
  filesKind,
  protectedKind,
  sandboxKind,
  historyKind,
  commandsKind,
  pathsKind,
  domainsKind,
  oneOfKind,
  rangeKind,
  emailsKind,
  fieldsKind,
] as const
export default KINDS

type LimitOf<Kind> = Kind extends LimitKind<infer Limit> ? Limit : never

/** What one argument may be. */
export type Limit = LimitOf<(typeof KINDS)[number]> | Optional | Absent
