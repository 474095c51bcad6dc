// Codex starts a hook with the person's shell, and after any output of that it drops the hook's rewrite.

import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { userInfo } from "node:os"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { isSandboxed } from "./tools.js"

/** Is a call of this tool safe only as the hook rewrites it? */
export function isRewritten(grant: CompiledGrant, tool: string): boolean {
  return tool === "Bash" ? isSandboxed(grant) : grant.restrictionsOn(tool).some(({ rewrite }) => rewrite)
}

/** Why such a call cannot run, if the shell prints. Ask as a session starts too, for a shell that prints only once. */
export function noiseOfShell(env: NodeJS.ProcessEnv): string | undefined {
  const shell = userInfo().shell ?? "/bin/sh"
  const { stdout } = spawnSync(shell, ["-c", "true"], {
    env,
    stdio: ["ignore", "pipe", "ignore"],
    encoding: "utf8",
  })
  return stdout?.trim()
    ? `${shell} prints something as it starts, and Codex would then run a call without what confines it. A person should silence its start-up files.`
    : undefined
}

/** What Codex starts that shell with. A hook's own has been through the start-up files, and a server's is cut down. */
export function environmentOf(pid: number): NodeJS.ProcessEnv {
  if (process.platform !== "linux") return process.env
  const entries = readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").filter(Boolean)
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)))
}
