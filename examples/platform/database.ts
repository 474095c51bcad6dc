import { PGlite } from "@electric-sql/pglite"
import { Effect, Layer } from "effect"
import { type Connection, Connections, Levels } from "toolcrib/effect"

const postgres = await PGlite.create(process.env.DATA_DIR ?? ".platform-data")
await postgres.exec(`
  create table if not exists tenants (id text primary key, key text unique not null, tier text not null);
  create table if not exists levels (scope text primary key, level json not null);
  create table if not exists connections (account text, app text, status text not null, primary key (account, app));
  create table if not exists sessions (
    id text primary key default gen_random_uuid(), tenant text not null, scope text not null,
    account text not null, session jsonb not null
  );
  insert into tenants values ('hobby', 'free-key', 'free'), ('acme', 'paid-key', 'paid') on conflict do nothing;
`)

export const close = (): Promise<void> => postgres.close()

export function sql<Row>(text: string, ...values: unknown[]): Effect.Effect<Row[]> {
  return Effect.promise(async () => (await postgres.query<Row>(text, values)).rows)
}

/** A scope is a path, `tenant/repository/project/issue`, and has the level of each of its prefixes. */
export const Database = Layer.mergeAll(
  Layer.succeed(Levels, {
    load: (scope) =>
      sql<{ level: unknown }>(
        "select level from levels where starts_with($1 || '/', scope || '/') order by length(scope)",
        scope,
      ).pipe(Effect.map((rows) => rows.map((row) => row.level))),
  }),
  Layer.succeed(Connections, {
    load: (account) => sql<Connection>("select app, status from connections where account = $1", account),
  }),
)
