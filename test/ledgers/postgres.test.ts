import { postgresLedger } from "toolcrib/ledgers"
import { expect, test } from "vitest"
import { count } from "./contract.js"

const client = { query: async () => ({ rows: [] }) }

test.each(["", undefined, null, 42, {}, "a\0b", "a\ud800"])("the key %j is an error at once", (key) => {
  expect(() => postgresLedger(client, key)).toThrow("expected the session's key")
})

test("a connection string in place of a client is an error that does not repeat it", () => {
  expect(() => postgresLedger("postgres://ann:secret@db/app", "key")).toThrow(
    /^expected a client with query\(\), such as a pg Pool, in the arguments of postgresLedger$/,
  )
})

test.each([
  [new Error("no route to postgres://ann:se@cret@db/app"), "no route to postgres://[hidden]@db/app"],
  [new Error("bad host=db password='se cret' user=ann"), "bad host=db password=[hidden] user=ann"],
  [Object.assign(new AggregateError([]), { code: "ECONNREFUSED" }), "ECONNREFUSED"],
])("a client's %s is told without a password", async (thrown, told) => {
  const error = await postgresLedger({ query: () => Promise.reject(thrown) }, "key")
    .update(count)
    .catch((error) => error)
  expect(error.message).toBe(`cannot use the ledger "key" in the table toolcrib_ledgers: ${told}`)
  expect(error.cause).toBeUndefined()
})

test("a client that gives no rows is refused, and not taken for an empty history", async () => {
  await expect(postgresLedger(client, "key").update((same) => same)).rejects.toThrow("must give { rows }")
})
