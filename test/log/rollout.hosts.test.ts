import { existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import { claudeOptions } from "toolcrib/claude"
import { probeClaude } from "toolcrib/testing"
import { expect, test } from "vitest"
import { bash, inMode, read, write } from "../support/claude.js"
import { logged } from "./support.js"

const config = (agents, mode) => `import { claudeCode, commands, definePolicy, registry } from "toolcrib"
const tools = registry([claudeCode])
export default definePolicy({ registry: tools, mode: "${mode}", agents: { ${agents} } })`

test("observe, apply the suggestion and enforce: the same task passes, and another is refused", async () => {
  const files = { "src/a.txt": "CANARY", "docs/b.txt": "CANARY" }
  const user = logged("", "", {
    ...files,
    "toolcrib.config.ts": config("dev: { role: tools.all }", "observe"),
  })
  /** Did the model get to see a file, and which files were made? */
  async function effectsOf(calls) {
    const guard = user.guard((await user.grants()).dev)
    const { request } = await probeClaude(
      claudeOptions(guard, { ...inMode("acceptEdits"), cwd: user.root }),
      { calls },
    )
    const made = ["src/b.txt", "src/c.txt", "built", "stray"].filter((path) =>
      existsSync(join(user.root, path)),
    )
    for (const path of made) rmSync(join(user.root, path))
    return { sawFile: request.includes("CANARY"), made }
  }
  const task = [read("$CWD/src/a.txt"), write("$CWD/src/b.txt"), write("$CWD/src/c.txt"), bash("touch built")]
  const other = [read("$CWD/docs/b.txt"), write("$CWD/stray"), bash("touch stray")]
  const done = { sawFile: true, made: ["src/b.txt", "src/c.txt", "built"] }
  expect(await effectsOf(other)).toEqual({ sawFile: true, made: ["stray"] })
  rmSync(join(user.root, ".toolcrib"), { recursive: true })
  expect(await effectsOf(task)).toEqual(done)

  const [{ code }] = (await user.report("--suggest")).suggestions
  user.write({ "toolcrib.config.ts": config(code, "enforce") })
  expect((await user.report()).comparison).toMatchObject({ same: task.length, unused: [] })
  expect(await effectsOf(task)).toEqual(done)
  expect(await effectsOf(other)).toEqual({ sawFile: false, made: [] })
  expect((await user.report()).outcomes.refused).toBe(other.length)
}, 120_000)
