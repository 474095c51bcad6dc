import { existsSync, readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { claudeIn } from "./support/claude-command.js"
import { cleanEnv, exec, project, REPOSITORY } from "./support/project.js"

/** A project with the files of one section of the README, after `generate`, and that section's shell lines. */
async function follow(heading) {
  const section = readFileSync(join(REPOSITORY, "README.md"), "utf8")
    .split(/^## /m)
    .find((text) => text.startsWith(heading))
  const files = [...section.matchAll(/^```ts\n\/\/ (\S+)\n(.*?)^```/gms)].map(([, name, code]) => [
    name,
    code,
  ])
  const user = project(Object.fromEntries(files))
  symlinkSync(join(REPOSITORY, "node_modules/zod"), join(user.root, "node_modules/zod"))
  const lines = /^```sh\n(.*?)^```/ms.exec(section)[1]
  expect(lines).toContain("npx toolcrib generate")
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
  return { user, lines }
}

test("the path for coding agents ends in a refused call", async () => {
  const { user, lines } = await follow("I use Claude Code")
  const [, file] = /claude -p "Write a (\S+)"/.exec(lines)
  const write = (path) => ({ tool: "Write", input: { file_path: join(user.root, path), content: "A note." } })
  await claudeIn(user).claude([write(file), write(`src/${file}`)])
  expect([file, `src/${file}`].map((path) => existsSync(join(user.root, path)))).toEqual([false, true])
  expect((await user.toolcrib(["log"])).stdout).toMatch(/coder\s+Write\s+refused\s+files/)
})

test("the path for those who build agents prints the refusal that it promises", async () => {
  const { user, lines } = await follow("I build agents")
  const [, script, promised] = /npx jiti (\S+) +# (.*) \.\.\./.exec(lines)
  const jiti = join(REPOSITORY, "node_modules/jiti/lib/jiti-cli.mjs")
  const { stdout } = await exec(process.execPath, [jiti, script], {
    cwd: user.root,
    env: cleanEnv(user.root),
  })
  expect(stdout).toContain(promised)
})
