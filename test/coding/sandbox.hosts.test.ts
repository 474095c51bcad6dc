import { readdirSync } from "node:fs"
import { expect, test } from "vitest"
import { cleanEnv, exec, project, temporaryFolder } from "../support/project.js"

const CONFIG = `
import { claudeCode, definePolicy, registry } from "toolcrib"
const tools = registry([claudeCode])
export default definePolicy({
  registry: tools,
  hosts: ["opencode"],
  agents: { a: { role: tools.role(["Bash"]), files: { write: [], except: [".env"] } } },
})`

test("the hook's script runs a command in its agent's sandbox, and leaves no folder behind", async () => {
  const user = project({ "toolcrib.config.ts": CONFIG, "README.md": "readme", ".env": "secret" })
  await user.toolcrib(["generate"])
  const TMPDIR = temporaryFolder()
  const run = (agent) =>
    exec(process.execPath, [".toolcrib/hook.cjs", "sandbox", agent, "cat README.md .env || exit 3"], {
      cwd: user.root,
      env: cleanEnv(user.root, { TMPDIR }),
    })
  expect(await run("a")).toEqual({
    code: 3,
    stdout: "readme",
    stderr: expect.stringContaining("ran in a sandbox"),
  })
  expect(await run("b")).toMatchObject({ code: 126, stdout: "" })
  expect(readdirSync(TMPDIR)).toEqual([])
})
