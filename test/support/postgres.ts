import { execFileSync } from "node:child_process"
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

const VERSIONS = "/usr/lib/postgresql"

/**
 * Starts a cluster of Debian's PostgreSQL that listens only on a Unix socket in a temporary folder.
 * `config` is for pg. Call `stop` when done.
 */
export function startPostgres() {
  if (!existsSync(VERSIONS)) throw new Error("This test needs PostgreSQL: apt-get install postgresql")
  const bin = join(VERSIONS, String(Math.max(...readdirSync(VERSIONS).map(Number))), "bin")
  const folder = mkdtempSync(join(tmpdir(), "toolcrib-pg-"))
  // PostgreSQL refuses to run as root.
  const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined
  if (nobody) chownSync(folder, nobody.uid, nobody.gid)
  const run = (program, ...args) =>
    execFileSync(join(bin, program), ["-D", "data", ...args], {
      cwd: folder,
      env: {},
      stdio: "pipe",
      ...nobody,
    })

  const config = {
    host: folder,
    port: 5432,
    user: "toolcrib",
    password: "test-password",
    database: "postgres",
  }
  writeFileSync(join(folder, "password"), config.password)
  run(
    "initdb",
    "-U",
    config.user,
    "--pwfile=password",
    "--auth=scram-sha-256",
    "--encoding=UTF8",
    "--no-sync",
  )
  run("pg_ctl", "start", "-l", "log", "-o", `-k '${folder}' -p ${config.port} -c listen_addresses=''`)

  return {
    config,
    stop() {
      run("pg_ctl", "stop", "-m", "fast")
      rmSync(folder, { recursive: true, force: true })
    },
  }
}
