import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from "node:child_process"
import { copyFileSync, statSync } from "node:fs"
import { dirname, isAbsolute, join } from "node:path"
import type { SpawnOptions } from "@anthropic-ai/claude-agent-sdk"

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
  return spawn(program, args, { cwd, env, uid: NOBODY, gid: NOBODY })
}

function isOpenToAll(path: string): boolean {
  return (statSync(path).mode & 0o001) !== 0 && (dirname(path) === path || isOpenToAll(dirname(path)))
}
