// Each statement stands alone, since a pool may run the next on another connection. None fails in the normal course
// of things, since that would abort a transaction of the application's.

import { InvalidToolConfigError, throwIfAny } from "../runtime/errors.js"
import type { Ledger } from "../runtime/history.js"
import { Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import {
  type LedgerOptions,
  type Queues,
  readLedgerOptions,
  type Store,
  storedLedger,
} from "./stored-ledger.js"

/** A `Pool` or `Client` of pg, PGlite, or the like. */
export interface PostgresClient {
  query(text: string, values: string[]): PromiseLike<{ readonly rows: readonly unknown[] }>
}

// A transaction that has written something may have made the table itself, and may yet be rolled back.
const FIND_TABLE = `select txid_current_if_assigned() is null as committed
  where to_regclass('toolcrib_ledgers') is not null`

// "if not exists" does not cover a table that another connection is making at this moment.
const CREATE_TABLE = `do $$ begin
  create table toolcrib_ledgers (
    key text primary key,
    history jsonb not null,
    updated_at timestamptz not null default now()
  );
exception when duplicate_table or duplicate_object or unique_violation then null;
end $$`

// A stricter isolation level reads from a snapshot, and a replica may lag.
const READ = `select (select history::text from toolcrib_ledgers where key = $1) as text,
  current_setting('transaction_isolation') <> 'read committed' or pg_is_in_recovery() as outdated`

// JSON goes as text, since clients differ in how they encode a jsonb value.
const INSERT = `insert into toolcrib_ledgers (key, history) values ($1, $2::text::jsonb)
  on conflict (key) do nothing returning 1`

const UPDATE = `update toolcrib_ledgers set history = $2::text::jsonb, updated_at = now()
  where key = $1 and history = $3::text::jsonb returning 1`

const SERIALIZATION_FAILURE = "40001"

/** PostgreSQL refuses a NUL, and would get every lone surrogate as the same character. */
const KEY = /^[^\0\p{Cs}]+$/u

// By client, since an application makes a ledger for each request.
const states = new WeakMap<PostgresClient, { hasTable: boolean; readonly queues: Queues }>()

/**
 * Keeps the history of the session `key` in one row of the table `toolcrib_ledgers`, which it makes if it is missing.
 *
 * @example
 * ```ts
 * import { Pool } from "pg"
 * import { postgresLedger } from "toolcrib/ledgers"
 * import { guard } from "toolcrib/runtime"
 * import { agents } from "./generated/agents.js"
 *
 * guard(agents.indexer, { ledger: postgresLedger(new Pool(), "session-42") })
 * ```
 */
export function postgresLedger(client: PostgresClient, key: string, options: LedgerOptions = {}): Ledger {
  const problems = new Problems()
  const place = { path: [], where: "the arguments of postgresLedger" }
  // The value is not shown, since it is likely a connection string.
  if (typeof client?.query !== "function")
    problems.add(place, "expected a client with query(), such as a pg Pool,")
  if (typeof key !== "string" || !KEY.test(key))
    problems.expected(place, "the session's key, as text that is not empty,", key)
  const checked = readLedgerOptions(problems, place, options)
  throwIfAny(problems, InvalidToolConfigError)

  const state = states.get(client) ?? { hasTable: false, queues: new Map() }
  states.set(client, state)

  async function firstRow<Row>(statement: string, ...values: string[]): Promise<Row | undefined> {
    try {
      return (await client.query(statement, values)).rows[0] as Row | undefined
    } catch (error) {
      state.hasTable = false
      throw error
    }
  }

  const store: Store = {
    name: `the ledger ${quote(key)} in the table toolcrib_ledgers`,
    async read() {
      if (!state.hasTable) {
        const table = await firstRow<{ committed: boolean }>(FIND_TABLE)
        if (table) state.hasTable = table.committed
        else await firstRow(CREATE_TABLE)
      }
      const row = await firstRow<{ text: string | null; outdated: boolean }>(READ, key)
      if (row?.text === undefined)
        throw new Error("the client's query() must give { rows }, with an object for each row")
      return { text: row.text ?? undefined, outdated: row.outdated }
    },
    async swap(expected, next) {
      try {
        const row =
          expected === undefined ? firstRow(INSERT, key, next) : firstRow(UPDATE, key, next, expected)
        return (await row) !== undefined
      } catch (error) {
        if (Object(error).code === SERIALIZATION_FAILURE) return false
        throw error
      }
    },
  }
  return storedLedger(store, state.queues, key, checked)
}
