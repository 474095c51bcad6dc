import { definePolicy, emails, fromContext, oneOf, openServer, range, registry, toolset } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { supportTools } from "./tools.js"

const tools = registry([
  toolset(supportTools).with({ tags: { untrusted: ["readPage"], outbound: ["sendEmail"] } }),
  // These are the tenant's own servers, so the limit on `tenantId` is not for them.
  openServer("tenant_*", { tags: ["untrusted"], args: [] }),
])
const connected = tools.server("tenant_*")

export const agents = compilePolicy(
  definePolicy({
    registry: tools,
    context: { tenantId: "string", contacts: "string[]" },
    agents: {
      support: {
        role: tools.all.difference(connected),
        mayEnable: connected,
        limits: {
          "*": { tenantId: oneOf(fromContext("tenantId")) },
          refund: { amount: range({ min: 0, max: 1000 }) },
        },
        confirmUnless: { refund: { amount: range({ max: 100 }) } },
      },
    },
    rules: [
      { atMost: 3, of: tools.role(["sendEmail"]) },
      { atMost: 2000, of: tools.role(["refund"]), sum: "amount" },
      { until: tools.role(["verifyCustomer"]), deny: tools.role(["refund"]) },
      {
        after: tools.tagged("untrusted"),
        confirm: tools.tagged("outbound"),
        unless: { sendEmail: { to: emails(fromContext("contacts")) } },
      },
    ],
  }),
)

/** The top level of each tenant. What it disables, no admin can turn on. */
export const PLANS = { free: { name: "plan", disabled: ["refund"] }, paid: { name: "plan" } }
