import { cpSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { exec, REPOSITORY, temporaryFolder } from "../support/project.js"

test.each(["sinks", "ledgers"])("toolcrib/%s loads where no other package is installed", async (entry) => {
  const root = temporaryFolder()
  for (const folder of [entry, "runtime"])
    cpSync(join(REPOSITORY, "dist", folder), join(root, folder), { recursive: true })
  writeFileSync(join(root, "package.json"), '{ "type": "module" }')
  expect(await exec(process.execPath, [join(root, entry, "index.js")], { env: {} })).toMatchObject({
    code: 0,
    stderr: "",
  })
})
