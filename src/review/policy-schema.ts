import * as Schema from "effect/Schema"
import { closed } from "../hierarchy/decode.js"
import type { PolicyData } from "../runtime/policy-data.js"

const { optionalKey: optional } = Schema
const Strings = Schema.Array(Schema.String)
const recordOf = <Value extends Schema.Top>(value: Value) => Schema.Record(Schema.String, value)

const Limit = Schema.Union([
  closed({ commands: Strings }),
  closed({ paths: Strings, except: optional(Strings) }),
  closed({ domains: Strings }),
  closed({ oneOf: Schema.Array(Schema.Union([Schema.String, Schema.Number, Schema.Boolean])) }),
])

const Agent = closed({
  tools: Strings,
  role: optional(Strings),
  mayEnable: optional(Schema.Union([Strings, closed({ sameAs: Schema.String })])),
  subagents: optional(Strings),
  reaches: optional(Strings),
  confirm: optional(Strings),
  files: optional(closed({ read: optional(Strings), write: optional(Strings), except: optional(Strings) })),
  limits: optional(recordOf(recordOf(Limit))),
  agentFile: optional(Schema.String),
})

const Source = closed({
  server: optional(Schema.String),
  app: optional(Schema.String),
  builtIn: optional(Schema.Literal(true)),
  tools: recordOf(Schema.String),
  aliases: optional(recordOf(Schema.String)),
  retired: optional(Strings),
})

const hasShape = Schema.is(
  closed({
    sources: Schema.Array(Source),
    retired: optional(Strings),
    enabled: optional(Strings),
    includeDefaults: optional(Schema.Boolean),
    requiredApps: optional(Strings),
    protected: optional(closed({ anywhere: Strings, project: Strings, except: Strings })),
    agents: recordOf(Agent),
  }),
)

/** A field that this version does not know may be a restriction, so data that has one is refused. */
export function isPolicyData(value: unknown): value is PolicyData {
  return (
    hasShape(value) &&
    Object.values(value.agents).every(
      ({ mayEnable = [] }) =>
        !("sameAs" in mayEnable) || Array.isArray(value.agents[mayEnable.sameAs]?.mayEnable),
    )
  )
}
