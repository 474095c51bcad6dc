// What every stored ledger must do.

import { readFileSync } from "node:fs"
import { expect, test } from "vitest"

export const FIXTURE = readFileSync(new URL("../fixtures/ledger-v1.json", import.meta.url), "utf8")

export const count = ({ tools }) => ({
  version: 1,
  tools: { ...tools, send: { calls: (tools.send?.calls ?? 0) + 1 } },
})

/** `count` as source, for another process. */
export const COUNT = `(${count})`

export async function historyOf(ledger) {
  let seen = null
  await ledger.update((history) => (seen = history))
  return seen
}

export const callsOf = async (ledger) => (await historyOf(ledger)).tools.send?.calls ?? 0

/** `fresh()` gives a new place: `open()` makes a ledger on it, and `get()` and `put(text)` go round the ledger. */
export function ledgerContract(fresh) {
  test("it starts empty, and stores nothing until something changes", async () => {
    const { open, get } = await fresh()
    expect(await historyOf(open())).toEqual({ version: 1, tools: {} })
    expect(await get()).toBeUndefined()
  })

  test("it reads and writes format 1", async () => {
    const [old, made] = [await fresh(), await fresh()]
    await old.put(FIXTURE)
    const history = await historyOf(old.open())
    expect(history).toEqual(JSON.parse(FIXTURE))
    await made.open().update(() => history)
    expect(JSON.parse(await made.get())).toEqual(JSON.parse(FIXTURE))
  })

  test("calls of one process take turns, lose no count, and do not make it grow", async () => {
    const { open, get } = await fresh()
    let asked = 0
    const change = (history) => ++asked && count(history)
    await Promise.all(Array.from({ length: 50 }, () => open().update(change)))
    expect(asked).toBe(50)
    expect(JSON.parse(await get())).toEqual({ version: 1, tools: { send: { calls: 50 } } })
  })

  test("a tool may have any name", async () => {
    const { open } = await fresh()
    const history = JSON.parse(`{"version":1,"tools":{"__proto__":{"calls":1},"'é\\"":{"calls":2}}}`)
    await open().update(() => history)
    await open().update(count)
    expect(Object.keys((await historyOf(open())).tools).sort()).toEqual([`'é"`, "__proto__", "send"])
  })

  test("a change that throws, or gives what could not be read back, leaves it as it was", async () => {
    const ledger = (await fresh()).open()
    await ledger.update(count)
    await expect(ledger.update(() => JSON.parse("{"))).rejects.toThrow(SyntaxError)
    const overflowed = { version: 1, tools: { send: { calls: 2, totals: { amount: Infinity } } } }
    await expect(ledger.update(() => overflowed)).rejects.toThrow("Infinity")
    expect(await callsOf(ledger)).toBe(1)
  })

  test.each([
    ["null", "it is damaged: expected an object but found null"],
    ['{"version":1}', "it is damaged: expected an object"],
    [
      '{"version":1,"tools":{"send":{"calls":-1}}}',
      "it is damaged: expected a number from 0 up but found -1",
    ],
    ['{"version":2,"counts":[]}', "it is of version 2, from a later toolcrib. Upgrade toolcrib."],
  ])("%s is refused, and left as it is", async (text, cause) => {
    const { open, get, put, name } = await fresh()
    await put(text)
    const error = await open()
      .update(count)
      .catch((error) => error)
    expect(error._tag).toBe("LedgerError")
    expect(error.message).toContain(cause)
    expect(error.message).toContain(name)
    expect(JSON.parse(await get())).toEqual(JSON.parse(text))
  })
}
