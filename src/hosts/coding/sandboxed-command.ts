// `node hook.cjs sandbox <pid> <agent> <command>` is what a hook puts in place of a command that must run in a sandbox.
// The pid is the host's. Any further arguments are paths that must stay unwritten.

import { spawnSync } from "node:child_process"
import { join } from "node:path"
import { below } from "../../limits/fs/real-path.js"
import { confinementOf, termsOf } from "../../limits/sandbox.js"
import { lastingLauncher } from "../../sandbox/lasting.js"
import { NOT_RUN } from "../../sandbox/launcher.js"
import { LEDGERS_FOLDER } from "../../sinks/project-log.js"
import { Gate } from "./gate.js"

export async function main(
  folder: string,
  [pid, agent = "", command = "", ...kept]: readonly string[],
): Promise<void> {
  try {
    const gate = new Gate(folder, Number(pid))
    const confinement = confinementOf(gate.grantOf(agent).agent.data, gate.policy.data.protected)
    if (!confinement) throw new Error("The command did not run, as its agent no longer has a sandbox.")
    if (below(gate.root, process.cwd()) === undefined)
      throw new Error("the command did not run, as it must start in the project. Use cd within the command.")
    const [program, ...args] = await lastingLauncher(
      agent,
      termsOf(confinement, gate.policy.data, gate.root),
      gate.hostPid,
      join(gate.root, LEDGERS_FOLDER),
    )
    process.exitCode = spawnSync(program, [...args, command, ...kept], { stdio: "inherit" }).status ?? NOT_RUN
  } catch (error) {
    console.error(`toolcrib: ${(error as Error).message}`)
    process.exitCode = NOT_RUN
  }
}
