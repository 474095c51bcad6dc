import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from "node:child_process"
import { chmodSync, chownSync, copyFileSync, statSync } from "node:fs"
import { dirname, isAbsolute, join } from "node:path"
import type { SpawnOptions } from "@anthropic-ai/claude-agent-sdk"
import { madeFolder } from "../../../sandbox/private-folder.js"

const NOBODY = 65534

/** Starts Claude. It refuses to bypass permissions as root, so then it runs as `nobody`, who is given `folder`. */
export function launch(
  { command, args, cwd, env }: SpawnOptions,
  folder: string,
  bypassing: boolean,
): ChildProcessWithoutNullStreams {
  if (!bypassing || process.getuid?.() !== 0) return spawn(command, args, { cwd, env })
  const program = isAbsolute(command) && !isOpenToAll(command) ? join(folder, "claude") : command
  if (program !== command) copyFileSync(command, program)
  execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, folder])
  // It must get at the scripts that start a sandbox, but not change them.
  const scripts = madeFolder()
  if (scripts && env.CLAUDE_CODE_SHELL_PREFIX?.startsWith(scripts)) {
    chownSync(scripts, 0, NOBODY)
    chmodSync(scripts, 0o710)
    chmodSync(dirname(scripts), 0o711)
  }
  return spawn(program, args, { cwd, env, uid: NOBODY, gid: NOBODY })
}

function isOpenToAll(path: string): boolean {
  return (statSync(path).mode & 0o001) !== 0 && (dirname(path) === path || isOpenToAll(dirname(path)))
}
