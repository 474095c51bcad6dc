import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { cleanEnv } from "../support/project.js"

export const SECRET = "canary-7f3a"

export function git(root, ...args) {
  return execFileSync("git", ["-c", "safe.directory=*", "-C", root, ...args], {
    env: cleanEnv(root),
    encoding: "utf8",
    stdio: "pipe",
  })
}

/** Makes a repository, with one commit of these paths. */
export function commit(root, ...paths) {
  git(root, "init", "-q")
  git(root, "config", "user.name", "Test")
  git(root, "config", "user.email", "test@example.com")
  git(root, "add", "-f", "--", ...paths)
  git(root, "commit", "-qm", "Start")
}

/** The text of each file and link below a folder, less those that `skipped` matches. */
export function contents(root, skipped = /^$/, folder = "") {
  const entries = readdirSync(join(root, folder)).flatMap((name) => {
    const path = join(folder, name)
    if (skipped.test(path)) return []
    const stats = lstatSync(join(root, path))
    if (stats.isDirectory()) return Object.entries(contents(root, skipped, path))
    return [[path, (stats.isSymbolicLink() ? readlinkSync : readFileSync)(join(root, path), "utf8")]]
  })
  return Object.fromEntries(entries)
}

/** A server that notes each path that it is asked for. */
export async function localServer(...address) {
  const asked = []
  const server = createServer((request, response) => {
    asked.push(request.url)
    response.end("served")
  })
  await once(server.listen(...(address.length > 0 ? address : [0, "127.0.0.1"])), "listening")
  onTestFinished(() => server.close())
  return { asked, port: server.address().port }
}
