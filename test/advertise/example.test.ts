import { join } from "node:path"
import { expect, test } from "vitest"
import { cleanEnv, exec, REPOSITORY, temporaryFolder } from "../support/project.js"

test("the modes example changes nothing in plan mode, and only what is granted in act mode", async () => {
  const args = [join(REPOSITORY, "node_modules/.bin/jiti"), "examples/modes/main.ts"]
  const { code, stdout } = await exec(process.execPath, args, {
    cwd: REPOSITORY,
    env: cleanEnv(temporaryFolder()),
  })
  const [plan, act] = stdout.split("\nact mode\n")
  expect(code).toBe(0)
  expect(plan).toContain("shown    read_draft, mcp__memory__read_graph\n")
  expect(plan).toContain('drafts   {"release-notes":"To do."}\n  memory   {"entities":[],')
  expect(act).toContain(
    'drafts   {"release-notes":"Version 2 is out."}\n  memory   {"entities":[{"name":"v2"',
  )
})
