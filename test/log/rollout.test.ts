import { execSync } from "node:child_process"
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { cleanEnv } from "../support/project.js"
import { bash, logged, read, write } from "./support.js"

test("observe, apply the suggestion and enforce: the same task passes, and another is refused", async () => {
  const user = logged("dev: { role: tools.all },", 'mode: "observe"', { "src/a.txt": "A", ".env": "SECRET" })
  const at = (path) => join(user.root, path)
  const run = {
    Read: ({ file_path }) => readFileSync(at(file_path), "utf8"),
    Write: ({ file_path }) => writeFileSync(at(file_path), "written"),
    Edit: ({ file_path }) => writeFileSync(at(file_path), "edited"),
    Bash: ({ command }) => execSync(command, { cwd: user.root, env: cleanEnv(user.root) }),
  }
  /** What the calls read, and the files that they made. */
  async function effectsOf(calls) {
    const g = user.guard((await user.grants()).dev)
    let seen = ""
    for (const [tool, input] of calls) {
      const decision = await g.admit({ tool, input })
      if (decision.verdict === "allow") seen += run[tool](decision.input ?? input) ?? ""
    }
    const made = ["src/b.txt", "src/c.txt", "built", "stray", "edited"].filter((path) => existsSync(at(path)))
    for (const path of made) rmSync(at(path))
    return { seen, made }
  }
  const task = [read("src/a.txt"), write("src/b.txt"), write("src/c.txt"), bash("touch built")]
  const done = { seen: "A", made: ["src/b.txt", "src/c.txt", "built"] }
  expect(await effectsOf(task)).toEqual(done)

  await user.apply("", "")
  expect((await user.report()).comparison).toMatchObject({ same: task.length, unused: [] })
  expect(await effectsOf(task)).toEqual(done)
  const other = [read(".env"), write("stray"), bash("touch stray"), ["Edit", { file_path: "edited" }]]
  expect(await effectsOf(other)).toEqual({ seen: "", made: [] })
  expect((await user.report()).outcomes.refused).toBe(other.length)
})
