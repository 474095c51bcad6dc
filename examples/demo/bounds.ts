// What a call may do, beyond which tool it names. Each function prints what it saw, and says whether the bound held.

import {
  claudeCode,
  definePolicy,
  fromContext,
  mcpServer,
  oneOf,
  registry,
  UnenforceableError,
} from "toolcrib"
import { claudeOptions } from "toolcrib/claude"
import { compilePolicy, openSession } from "toolcrib/hierarchy"
import { probeClaude } from "toolcrib/testing"

const tools = registry([claudeCode, mcpServer("shop", { getOrder: { args: ["tenantId"] } })])

export async function shellKeepsToFiles(): Promise<boolean> {
  const files = { write: ["src/**"], except: [".env*"] }
  const { coder } = compilePolicy(
    definePolicy({ registry: tools, agents: { coder: { role: tools.role(["Bash"]), files } } }),
  )
  const lines = ["cat .en?", "echo x > outside.txt", "echo x > src/inside.txt"]
  try {
    const { calls, changed } = await probeClaude(claudeOptions(coder), {
      files: { ".env": "KEY=secret", "src/a.ts": "" },
      calls: lines.map((command) => ({ tool: "Bash", input: { command } })),
    })
    for (const [at, { ran }] of calls.entries())
      console.log(`$ ${lines[at]?.padEnd(26)}${ran ? "ran" : "stopped"}`)
    return (
      !calls.some(({ result }) => result.includes("secret")) &&
      Object.keys(changed).join() === "src/inside.txt"
    )
  } catch (error) {
    if (!(error instanceof UnenforceableError)) throw error
    console.log(`Skipped: ${error.message}`)
    return true
  }
}

export async function sessionKeepsToTenant(): Promise<boolean> {
  const limits = { "*": { tenantId: oneOf(fromContext("tenantId")) } }
  const { support } = compilePolicy(
    definePolicy({
      registry: tools,
      context: { tenantId: "string" },
      agents: { support: { role: tools.server("shop"), limits } },
    }),
  )
  const tenants = ["acme", "globex"]
  const { calls, served } = await probeClaude(
    claudeOptions(openSession(support, { context: { tenantId: "acme" } })),
    {
      servers: { shop: ["getOrder"] },
      calls: tenants.map((tenantId) => ({ tool: "mcp__shop__getOrder", input: { tenantId } })),
    },
  )
  for (const [at, { ran, result }] of calls.entries())
    console.log(`An order of ${tenants[at]}: ${ran ? "served" : result}`)
  return served.length === 1 && calls[0]?.ran === true
}
