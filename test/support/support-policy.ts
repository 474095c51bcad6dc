import { definePolicy, emails, fromContext, oneOf, range, registry, toolset } from "toolcrib"
import { compilePolicy, openSession } from "toolcrib/hierarchy"

export const supportTools = registry([
  toolset({
    getOrder: { args: ["tenantId", "orderId"] },
    verifyCustomer: { args: ["tenantId", "code"] },
    refund: { args: ["tenantId", "amount"] },
    readPage: { args: ["url"], tags: ["untrusted"] },
    sendEmail: { args: ["to", "text"], tags: ["outbound"] },
    delegate: { args: ["agent"], does: { starts: "agent" } },
  }),
])
const role = (...ids) => supportTools.role(ids)
const limits = {
  "*": { tenantId: oneOf(fromContext("tenantId")) },
  refund: { amount: range({ min: 0, max: 1000 }) },
}

/** The policy of a multi-tenant support agent, with these parts in place of its own. */
export const supportPolicy = (parts = {}) =>
  definePolicy({
    registry: supportTools,
    context: { tenantId: "string", contacts: "string[]" },
    agents: {
      support: {
        role: supportTools.all,
        subagents: ["helper"],
        limits,
        confirmUnless: { refund: { amount: range({ max: 100 }) } },
      },
      helper: { role: role("getOrder", "refund", "readPage", "sendEmail"), limits },
    },
    rules: [
      { atMost: 3, of: role("sendEmail") },
      { atMost: 2000, of: role("refund"), sum: "amount" },
      { until: role("verifyCustomer"), deny: role("refund") },
      {
        after: supportTools.tagged("untrusted"),
        confirm: supportTools.tagged("outbound"),
        unless: { sendEmail: { to: emails(fromContext("contacts")) } },
      },
    ],
    ...parts,
  })

export const CONTEXT = { tenantId: "t1", contacts: ["ann@example.com"] }

export const supportSession = (parts) =>
  openSession(compilePolicy(supportPolicy(parts)).support, { context: CONTEXT })
