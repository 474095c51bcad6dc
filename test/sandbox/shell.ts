import { existsSync } from "node:fs"
import { join } from "node:path"
import { guard } from "toolcrib/runtime"
import { expect } from "vitest"
import { grantOf } from "../support/grants.js"
import { cleanEnv, exec, project } from "../support/project.js"
import { SECRET } from "./support.js"

export const FILES = {
  "../outside.txt": SECRET,
  "toolcrib.config.ts": "policy",
  "README.md": "readme",
  ".env": SECRET,
  ".env.example": "template",
  "src/a.js": "a",
  "src/deep/[id]/.env.local": SECRET,
  "src/vendor/lib.js": "lib",
  "src/config/keys.json": SECRET,
}
export const IMPLEMENTER = {
  files: { write: ["src/**", "!src/vendor"], except: ["src/config/keys.json", ".env*", "!.env.example"] },
}

/** A project in a folder of its own, and a shell in it as an application's own loop would run one. */
export function shell(fields, files = FILES, at = "app") {
  const user = project(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [join(at, name), text])),
  )
  const root = join(user.root, at)
  const env = cleanEnv(user.root, { TOKEN: SECRET, CI: "it's $(a) & \\b\n" })
  const lineFor = async (command, cwd = root) => {
    const decision = await guard(grantOf(["Bash"], fields), { cwd }).admit({
      tool: "Bash",
      input: { command },
    })
    expect(decision).toMatchObject({ verdict: "allow" })
    return decision.input.command
  }
  async function run(command, cwd = root) {
    const { code, stdout, stderr } = await exec("/bin/sh", ["-c", await lineFor(command, cwd)], { cwd, env })
    return { code, stdout, stderr, output: stdout + stderr }
  }
  const read = (name) => user.read(join(at, name))
  const write = (name, text) => user.write({ [join(at, name)]: text })
  return { root, top: user.root, env, run, lineFor, read, write, has: (name) => existsSync(join(root, name)) }
}
