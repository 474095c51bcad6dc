import { PGlite } from "@electric-sql/pglite"

export const postgres = await PGlite.create(process.env.DATA_DIR ?? ".platform-data")
await postgres.exec(`
  create table if not exists tenants (
    id text primary key, key text unique not null, plan text not null,
    level jsonb not null default '{}', servers jsonb not null default '{}'
  );
  create table if not exists sessions (
    id text primary key default gen_random_uuid(), tenant text not null,
    session jsonb not null, messages jsonb not null default '[]'
  );
  create table if not exists orders (tenant text, id text, code text, refunded float8 default 0, primary key (tenant, id));
  create table if not exists outbox (id serial, recipient text, body text);
  insert into tenants values ('hobby', 'free-key', 'free'), ('acme', 'paid-key', 'paid') on conflict do nothing;
  insert into orders values ('hobby', 'H1', '1111'), ('acme', 'A1', '1234') on conflict do nothing;
`)

export async function sql<Row>(text: string, ...values: unknown[]): Promise<Row[]> {
  return (await postgres.query<Row>(text, values)).rows
}
