import { randomUUID } from "node:crypto"
import { postgresLedger } from "toolcrib/ledgers"
import { historyOf } from "./contract.js"

/** A new row's place, as `ledgerContract` takes it. */
export async function freshRow(client) {
  const key = randomUUID()
  const open = () => postgresLedger(client, key)
  await historyOf(open())
  return {
    name: key,
    open,
    get: async () =>
      (await client.query("select history::text from toolcrib_ledgers where key = $1", [key])).rows[0]
        ?.history,
    put: (text) => client.query("insert into toolcrib_ledgers values ($1, $2::text::jsonb)", [key, text]),
  }
}
