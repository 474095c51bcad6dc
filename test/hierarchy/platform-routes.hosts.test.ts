import { afterAll, expect, test, vi } from "vitest"
import { notesOverHttp } from "../mcp/support.js"

const provider = vi.hoisted(() => ({ isDown: false }))
vi.mock("../../examples/platform/scripted-model.js", async (original) => {
  const { scriptedModel } = await original()
  const down = { doGenerate: () => Promise.reject(new Error("The provider is down.")) }
  return { scriptedModel: () => Object.assign(scriptedModel(), provider.isDown && down) }
})
vi.stubEnv("DATA_DIR", "memory://").stubEnv("MODEL", undefined)
const { route } = await import("../../examples/platform/routes.js")
const { postgres, sql } = await import("../../examples/platform/database.js")
afterAll(() => postgres.close())

const paid = (method, path, body) => route("paid-key", method, path, body)

test("a model error after an approval loses no result, and the session goes on", async () => {
  const { id } = await paid("POST", "/sessions", { contacts: [] })
  const send = (body) => paid("POST", `/messages/${id}`, body)
  await send({ text: 'verifyCustomer {"tenantId":"acme","code":"1234"}' })
  const { waiting } = await send({ text: 'refund {"tenantId":"acme","orderId":"A1","amount":500}' })
  provider.isDown = true
  await expect(send({ approve: [waiting[0].id] })).rejects.toThrow("The provider is down.")
  provider.isDown = false

  expect((await send({ text: 'getOrder {"tenantId":"acme","orderId":"A1"}' })).text).toContain(
    '"refunded":500',
  )
  const [{ messages }] = await sql("select messages from sessions where id = $1", id)
  const results = messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool-result")
  expect(results.map(({ toolName }) => toolName)).toEqual(["verifyCustomer", "refund", "getOrder"])
})

test.each(["tenant_a__b", "tenant_a.b", "crm"])(
  "a server named %s is refused, and not stored",
  async (name) => {
    const { url } = await notesOverHttp()
    await expect(paid("PUT", "/servers", { [name]: url })).rejects.toMatchObject({
      _tag: "InvalidToolConfigError",
    })
    expect(await sql("select servers from tenants where id = 'acme'")).toEqual([{ servers: {} }])
  },
)
