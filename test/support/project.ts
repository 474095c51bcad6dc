import { execFile } from "node:child_process"
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs"
import { rm } from "node:fs/promises"
import { createRequire } from "node:module"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { PassThrough, Readable } from "node:stream"
import { text } from "node:stream/consumers"
import { fileURLToPath } from "node:url"
import { onTestFinished } from "vitest"

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url))
export const CLI = join(REPOSITORY, "dist/bin/toolcrib.js")

/** An empty folder that is removed when the test ends. */
export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "toolcrib-test-")))
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 10 }))
  return folder
}

/** An environment built from nothing. */
export function cleanEnv(home, more = {}) {
  return { PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`, HOME: home, ...more }
}

/** Runs a program to its end, whatever its exit code. */
export function exec(program, args, options) {
  return new Promise((resolve) => {
    const child = execFile(program, args, { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    )
    child.stdin.end()
  })
}

/** Runs the built command line in this process. */
async function runMain(args, { cwd, env }) {
  const { main } = await import("../../dist/bin/main.js")
  // jiti keeps a config and its imports in this cache, and a test may have rewritten them.
  const { cache } = createRequire(import.meta.url)
  for (const file of Object.keys(cache)) if (!file.startsWith(REPOSITORY)) delete cache[file]

  const streams = { stdout: new PassThrough(), stderr: new PassThrough() }
  const written = Promise.all(Object.values(streams).map(text))
  const code = await main(args, { cwd, env, stdin: Readable.from([]), ...streams })
  for (const stream of Object.values(streams)) stream.end()
  const [stdout, stderr] = await written
  return { code, stdout, stderr }
}

/** A user's project with toolcrib installed, removed when the test ends. */
export function project(files = {}) {
  const root = temporaryFolder()
  mkdirSync(join(root, "node_modules"))
  symlinkSync(REPOSITORY, join(root, "node_modules/toolcrib"))
  const write = (more) => {
    for (const [name, text] of Object.entries(more)) {
      mkdirSync(dirname(join(root, name)), { recursive: true })
      writeFileSync(join(root, name), text)
    }
  }
  write({ "package.json": '{ "type": "module" }', ...files })
  return {
    root,
    write,
    read: (name) => readFileSync(join(root, name), "utf8"),
    /** Give `spawn: true` if the config uses `process`, or imports JavaScript that the test rewrites. */
    toolcrib(args, { cwd = ".", env = {}, spawn = "NODE_OPTIONS" in env } = {}) {
      const options = { cwd: join(root, cwd), env: cleanEnv(root, env) }
      return spawn ? exec(process.execPath, [CLI, ...args], options) : runMain(args, options)
    },
  }
}

/** Type-checks files of a project. `compiler` is typescript, typescript-6 or typescript-5. */
export function typeCheck(user, files, { compiler = "typescript", options = {} } = {}) {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    target: "es2022",
    module: "nodenext",
    types: [],
    ...options,
  }
  user.write({ "tsconfig.json": JSON.stringify({ compilerOptions, files }) })
  const tsc = join(REPOSITORY, "node_modules", compiler, "bin/tsc")
  return exec(process.execPath, [tsc, "--pretty", "false"], { cwd: user.root, env: cleanEnv(user.root) })
}
