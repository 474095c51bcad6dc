import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { expect, onTestFinished, test } from "vitest"
import { cleanEnv, REPOSITORY, temporaryFolder } from "../support/project.js"

async function startService(home) {
  const env = cleanEnv(home, { PORT: "0", DATA_DIR: join(home, "data") })
  const args = ["node_modules/jiti/lib/jiti-cli.mjs", "examples/platform/main.ts"]
  const child = spawn(process.execPath, args, { cwd: REPOSITORY, env, stdio: ["ignore", "pipe", "inherit"] })
  const stop = async () => child.kill() && (await once(child, "exit"))
  onTestFinished(stop)
  const [url] = /http:\S+/.exec(await once(child.stdout, "data"))
  const as = (key) => async (method, path, body) => {
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${key}` },
      body: JSON.stringify(body),
    })
    return { code: response.status, ...(await response.json()) }
  }
  return { stop, free: as("free-key"), paid: as("paid-key"), stranger: as("wrong") }
}

test("free and paid sessions keep exactly their tools across a restart, less what the organization disables", async () => {
  const home = temporaryFolder()
  let service = await startService(home)
  const ids = {}
  for (const tier of ["free", "paid"]) {
    await service[tier]("PUT", "/connections/u1", { app: "GitHub", status: "active" })
    await service[tier]("PUT", "/levels/web", { enabled: ["github.createIssue"], requiredApps: ["GitHub"] })
    await service[tier]("PUT", "/levels/we", { only: [] })
    const allowedTools = tier === "free" ? ["Read", "Write", "github.*"] : undefined
    ids[tier] = (await service[tier]("POST", "/sessions/web/launch/42", { user: "u1", allowedTools })).id
  }

  const { free, paid, stranger } = service
  expect(await paid("PUT", "/levels", { disabled: ["github.deleteRep"] })).toMatchObject({
    code: 400,
    message: expect.stringContaining("github.deleteRepo"),
  })
  expect(await paid("PUT", "/levels", { disable: [] })).toMatchObject({
    code: 400,
    error: "InvalidToolConfigError",
  })
  expect(await free("POST", "/sessions", { user: "u1", tier: "paid" })).toMatchObject({ code: 400 })
  expect(await free("POST", "/sessions", { user: "u1", allowedTools: ["Raed"] })).toMatchObject({
    code: 400,
    error: "UnknownToolError",
  })
  expect(await free("POST", "/sessions", { user: "u1", allowedTools: [] })).toMatchObject({
    code: 200,
    tools: [],
  })
  expect(await paid("POST", "/sessions/web", { user: "u2" })).toMatchObject({ code: 409 })
  expect(await free("POST", `/messages/${ids.paid}`, { text: "Hello" })).toMatchObject({ code: 404 })
  expect(await stranger("POST", "/sessions", { user: "u1" })).toMatchObject({ code: 401 })

  await service.stop()
  service = await startService(home)
  const send = (tier) => service[tier]("POST", `/messages/${ids[tier]}`, { text: "Try everything." })

  expect(await send("free")).toEqual({
    code: 200,
    shown: ["Read", "mcp__github__listRepos"],
    served: ["github.listRepos"],
    wrote: [],
  })
  expect(await send("paid")).toEqual({
    code: 200,
    shown: ["Grep", "Read", "Write", "mcp__github__createIssue", "mcp__github__listRepos"],
    served: ["github.listRepos", "github.createIssue"],
    wrote: ["note.txt"],
  })

  for (const tier of ["free", "paid"])
    await service[tier]("PUT", "/levels", { disabled: ["github.listRepos"], enabled: ["github.deleteRepo"] })
  expect(await send("free")).toEqual({ code: 200, shown: ["Read"], served: [], wrote: [] })
  expect(await send("paid")).toEqual({
    code: 200,
    shown: ["Grep", "Read", "Write", "mcp__github__createIssue"],
    served: ["github.createIssue"],
    wrote: ["note.txt"],
  })
}, 180_000)
