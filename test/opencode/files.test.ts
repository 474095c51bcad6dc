import { chmodSync, existsSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { project } from "../support/project.js"
import { generated, policy } from "./support.js"

const AGENTS = `agents: { lead: { role: role("Read", "Write"), confirm: role("Write") } }`
const HELD = `main: "lead", hosts: ["opencode"], ${AGENTS}`
const [CONFIG, PLUGIN] = [".opencode/opencode.json", ".opencode/plugins/toolcrib.js"]
const failing = (text) => ({ code: expect.toSatisfy(Boolean), stderr: expect.stringContaining(text) })

test("generate adds to the user's config, check covers both files, and both go with the host", async () => {
  const own = { permission: { "*": "ask" } }
  const user = await generated(HELD, { [CONFIG]: JSON.stringify(own) })
  expect(Object.entries(JSON.parse(user.read(CONFIG)).permission)).toEqual([
    ["*", "ask"],
    ["*****", "deny"],
  ])
  for (const file of [CONFIG, PLUGIN]) {
    const text = user.read(file)
    expect(text).not.toContain(user.root)
    user.write({ [file]: text.replace(/deny|input/, "allow") })
    expect(await user.toolcrib(["check"])).toMatchObject(failing(file))
    user.write({ [file]: text })
  }
  user.write({ "toolcrib.config.ts": policy(AGENTS) })
  await user.toolcrib(["generate"])
  expect(JSON.parse(user.read(CONFIG))).toEqual(own)
  expect(existsSync(join(user.root, PLUGIN))).toBe(false)
})

test("check fails for a custom tool that could take a built-in's place", async () => {
  const user = await generated(HELD, { ".opencode/tools/reader.ts": "" })
  user.write({ ".opencode/tools/read.ts": "" })
  expect(await user.toolcrib(["check"])).toMatchObject(failing('take the place of "read"'))
})

test("generate fails for a server's tool that opencode names like a built-in", async () => {
  const config = policy(`hosts: ["opencode"], agents: { lead: { role: role("apply.patch") } }`)
  const user = project({ "toolcrib.config.ts": config.replace('"notes", { read_note', '"apply", { patch') })
  expect(await user.toolcrib(["generate"])).toMatchObject(failing('opencode cannot hold agent "lead"'))
})

test.each([
  [["--pure"], {}, "--pure"],
  [["run", "--attach=x"], {}, "--attach"],
  [["attach", "x"], {}, "attach"],
  [["run", "--dir", ".."], {}, "--dir"],
  [["run", "--auto"], {}, "approves every call"],
  [["--yolo"], {}, "approves every call"],
  [[], { OPENCODE_PURE: "1" }, "OPENCODE_PURE"],
  [[], { OPENCODE_DISABLE_PROJECT_CONFIG: "true" }, "OPENCODE_DISABLE_PROJECT_CONFIG"],
  [[], { OPENCODE_CONFIG_CONTENT: "{" }, "not a JSON object"],
])("run refuses %j with %j", async (args, env, message) => {
  const user = await generated(HELD)
  expect(await user.toolcrib(["run", "opencode", "--", ...args], { env })).toMatchObject(failing(message))
})

test("run keeps the config that the user gives in the environment", async () => {
  const user = await generated(AGENTS, {
    "bin/opencode": '#!/bin/sh\nprintf %s "$OPENCODE_CONFIG_CONTENT" > given',
  })
  chmodSync(join(user.root, "bin/opencode"), 0o755)
  const env = { PATH: join(user.root, "bin"), OPENCODE_CONFIG_CONTENT: '{"model":"a/b","plugin":["own"]}' }
  expect(await user.toolcrib(["run", "opencode", "lead"], { env })).toMatchObject({ code: 0 })
  expect(JSON.parse(user.read("given"))).toMatchObject({
    model: "a/b",
    plugin: ["own", expect.stringMatching(/^file:/)],
    permission: { "*****": "deny" },
  })
})
