import { Data, Effect, Schema } from "effect"
import { openSessionFor, parseToolConfig, restoreSessionFor } from "toolcrib/effect"
import { answer } from "./answer.js"
import { sql } from "./database.js"
import { agents, TIERS } from "./policy.js"

export class Refused extends Data.TaggedError("Refused")<{ status: number; message: string }> {}

const Names = Schema.optional(Schema.Array(Schema.String))
const NewSession = Schema.Struct({ user: Schema.String, allowedTools: Names, disallowedTools: Names })

function decode<Body>(schema: Schema.Codec<Body>, text: string): Effect.Effect<Body, Schema.SchemaError> {
  return Schema.decodeUnknownEffect(Schema.fromJsonString(schema), { onExcessProperty: "error" })(text)
}

export const route = Effect.fn("route")(function* (key: string, method: string, path: string, body: string) {
  const [tenant] = yield* sql<{ id: string; tier: keyof typeof TIERS }>(
    "select * from tenants where key = $1",
    key,
  )
  if (!tenant) return yield* new Refused({ status: 401, message: "unknown key" })
  const [resource, ...rest] = yield* Effect.try({
    try: () => decodeURIComponent(path).split("/").filter(Boolean),
    catch: () => new Refused({ status: 400, message: "the path is malformed" }),
  })
  const scope = [tenant.id, ...rest].join("/")

  switch (`${method} ${resource}`) {
    case "PUT levels": {
      const level = yield* parseToolConfig(body, agents)
      yield* sql(
        "insert into levels values ($1, $2) on conflict (scope) do update set level = $2",
        scope,
        level,
      )
      return level
    }
    case "PUT connections": {
      const { app, status } = yield* decode(
        Schema.Struct({ app: Schema.String, status: Schema.String }),
        body,
      )
      const upsert =
        "insert into connections values ($1, lower($2), $3) on conflict (account, app) do update set status = $3"
      yield* sql(upsert, scope, app, status)
      return { app, status }
    }
    case "POST sessions": {
      const { user, ...asked } = yield* decode(NewSession, body)
      const account = `${tenant.id}/${user}`
      // The tier is the tenant's. What the request asks for can only narrow it.
      const opened = yield* openSessionFor(agents.assistant, { scope, user: account, ...TIERS[tenant.tier] })
      const session = yield* Effect.try({ try: () => opened.narrow(asked), catch: (error) => error as Error })
      const insert = "insert into sessions values (default, $1, $2, $3, $4) returning id"
      const [row] = yield* sql<{ id: string }>(insert, tenant.id, scope, account, session.toJSON())
      return { ...row, tools: session.tools }
    }
    case "POST messages": {
      const { text } = yield* decode(Schema.Struct({ text: Schema.String }), body)
      const select = "select * from sessions where id = $1 and tenant = $2"
      const [row] = yield* sql<{ scope: string; account: string; session: unknown }>(
        select,
        rest[0],
        tenant.id,
      )
      if (!row) return yield* new Refused({ status: 404, message: "no such session" })
      const session = yield* restoreSessionFor(agents, row.session, { scope: row.scope, user: row.account })
      return yield* Effect.promise(() => answer(session, text))
    }
    default:
      return yield* new Refused({ status: 404, message: "no such route" })
  }
})
