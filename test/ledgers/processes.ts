import { spawn } from "node:child_process"
import { once } from "node:events"
import { text } from "node:stream/consumers"
import { onTestFinished } from "vitest"
import { REPOSITORY } from "../support/project.js"

/** Runs a module in a process of its own, in which `tell()` answers `told()` and `await go()` waits for `go()`. */
export function start(code) {
  const prelude = `
    const tell = () => process.getBuiltinModule("fs").writeSync(1, ".")
    const go = () => new Promise((resolve) => process.stdin.on("end", resolve).resume())`
  const child = spawn(process.execPath, ["--input-type=module", "-e", `${prelude}\n${code}`], {
    cwd: REPOSITORY,
    env: {},
  })
  onTestFinished(() => void child.kill("SIGKILL"))
  const ended = Promise.all([once(child, "exit"), text(child.stderr)]).then(([[code, signal], stderr]) => ({
    code: code ?? signal,
    stderr,
  }))
  const early = async () => Promise.reject(new Error(`It ended early: ${(await ended).stderr}`))
  return {
    ended,
    told: () => Promise.race([once(child.stdout, "data"), early()]),
    go: () => child.stdin.end(),
    kill: (signal) => child.kill(signal),
  }
}

/** Starts these modules, and lets them go on together once each has loaded. */
export async function together(codes) {
  const children = codes.map(start)
  await Promise.all(children.map((child) => child.told()))
  for (const child of children) child.go()
  return Promise.all(children.map((child) => child.ended))
}

export const CLEAN_EXIT = { code: 0, stderr: "" }
