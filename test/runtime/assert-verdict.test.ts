import { guard, memoryLedger } from "toolcrib/runtime"
import { assertVerdict } from "toolcrib/testing"
import { expect, test } from "vitest"
import { supportSession } from "../support/support-policy.js"

const order = (tenantId) => ({ tool: "getOrder", input: { tenantId } })

test("it throws unless the call gets that verdict or code, also where the policy only observes", async () => {
  const session = supportSession({ mode: "observe" })
  for (const expected of ["deny", "limit"]) assertVerdict(session, order("t2"), expected)
  expect(() => assertVerdict(session, order("t1"), "deny")).toThrow(
    'expected "deny" for "getOrder", but got allow',
  )
  expect(() => assertVerdict(guard(session), order("t2"), "allow")).toThrow("only observes")
  const g = guard(supportSession(), { ledger: memoryLedger() })
  const refund = { tool: "refund", input: { tenantId: "t1", amount: 1 } }
  await expect(assertVerdict(g, refund, "allow")).rejects.toThrow("got deny (history)")
})

test.each([
  [{ tool: "getOrdr" }, 'Did you mean "getOrder"?'],
  [{ tool: "getOrder", agent: "helpr" }, 'Did you mean "helper"?'],
  [{ tool: "getOrder", inputs: {} }, 'Did you mean "input"?'],
])("a typo in %j does not make a denial pass", (call, text) => {
  expect(() => assertVerdict(supportSession(), call, "deny")).toThrow(text)
})
