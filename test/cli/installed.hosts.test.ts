import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { cleanEnv, exec, REPOSITORY, temporaryFolder, typeCheck } from "../support/project.js"

test("from the packed tarball, with no host SDK and no type: module, init, generate and check work", async () => {
  const [root, stage] = [temporaryFolder(), temporaryFolder()]
  const user = {
    root,
    write: (files) => Object.entries(files).map(([name, text]) => writeFileSync(join(root, name), text)),
  }
  // npm needs the caller's registry settings. It packs a copy, since its prepare script would rebuild dist.
  const npm = async (cwd, ...args) => expect(await exec("npm", args, { cwd })).toMatchObject({ code: 0 })
  const { scripts, ...manifest } = JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8"))
  await exec("cp", ["-r", "dist", stage], { cwd: REPOSITORY })
  writeFileSync(join(stage, "package.json"), JSON.stringify(manifest))
  await npm(stage, "pack")
  user.write({ "package.json": "{}" })
  await npm(
    root,
    "install",
    "--prefer-offline",
    join(
      stage,
      readdirSync(stage).find((name) => name.endsWith(".tgz")),
    ),
  )
  expect(
    Object.keys(manifest.peerDependenciesMeta).filter((peer) => existsSync(join(root, "node_modules", peer))),
  ).toEqual([])

  const megabytes = Number.parseInt((await exec("du", ["-sm", "node_modules"], { cwd: root })).stdout, 10)
  expect(megabytes).toBeLessThanOrEqual(35)

  const run = (program, ...args) => exec(program, args, { cwd: root, env: cleanEnv(root) })
  const toolcrib = (command) => run(join(root, "node_modules/.bin/toolcrib"), command)
  for (const command of ["init", "generate", "check"])
    expect(await toolcrib(command)).toMatchObject({ code: 0, stderr: "" })

  user.write({ "levels.ts": 'export * from "toolcrib/hierarchy"' })
  for (const options of [
    { noEmit: false, outDir: "out" },
    { module: "commonjs", moduleResolution: "node10" },
  ]) {
    const checked = await typeCheck(user, ["toolcrib.config.ts", "generated/agents.ts", "levels.ts"], {
      compiler: "typescript-5",
      options,
    })
    expect(checked).toMatchObject({ code: 0, stdout: "" })
  }
  const program = `const { agents } = require("./out/generated/agents.js")
    const session = require("toolcrib/hierarchy").openSession(agents.reviewer, { disallowedTools: ["Glob"] })
    console.log(require("toolcrib/claude").claudeOptions(session).tools.join())`
  expect((await run(process.execPath, "-e", program)).stdout).toBe("Grep,Read\n")

  const config = readFileSync(join(root, "toolcrib.config.ts"), "utf8")
  user.write({ "toolcrib.config.ts": config.replace('"Glob"', '"Golb"') })
  expect(await toolcrib("check")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^toolcrib.config.ts:\d+:\d+ .*Golb/),
  })
}, 300_000)
