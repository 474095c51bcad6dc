// toolcrib's sandbox cannot start within Codex's, which allows no socket. A hook runs outside it, so the hook leaves a
// runner there. Codex, in its own sandbox as ever, runs only a client, which starts the runner and relays its output.

import { execFileSync, spawn } from "node:child_process"
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { NOT_RUN } from "../../sandbox/launcher.js"
import { shellWords } from "../../sandbox/quoting.js"
import { OWN_FOLDER } from "../../sinks/project-log.js"

interface Setting {
  readonly cwd: string
  /** Those that the sandbox passes on. The client has them as the person's settings of Codex leave them. */
  readonly variables: readonly string[]
  /** Codex's. */
  readonly pid: number
}

/** The command line that Codex is to run in place of `command`. `confined` runs that in the agent's sandbox. */
export function relayed(command: string, confined: string, { cwd, variables, pid }: Setting): string {
  const top = mkdtempSync(join(tmpdir(), "toolcrib-"))
  // A protected name, so that no tool rewrites the scripts.
  const folder = join(top, OWN_FOLDER)
  const at = (name: string): string => shellWords([join(folder, name)])
  mkdirSync(folder)
  execFileSync("mkfifo", ["start", "alive", "output"], { cwd: folder })

  // Codex may yet refuse the call, so the runner waits for the client, and for no longer than Codex lives.
  // It reads one letter, as a timeout can fall in the middle of a line.
  const runner = `trap ${shellWords([shellWords(["rm", "-rf", top])])} EXIT
exec 3<>${at("start")}
until read -t 1 -N 1 -ru 3 mode; [[ $mode ]]; do kill -0 ${pid} || exit; done
for _name in ${variables.join(" ")}; do
  IFS= read -rd "" -u 3 _value && [[ $_value ]] && export "$_name$_value" || unset $_name
done
exec 3<${at("alive")}
[[ $mode == w ]] && kept= || kept=/
{ cd ${shellWords([cwd])} && ${confined} $kept; echo $? >${at("status")}; } >${at("output")} 2>&1 3<&- &
read -ru 3
trap "" TERM
kill 0
`
  // If Codex's own sandbox is read-only, so is the command. It ends with the client, however that ends.
  const client = `[ -w ${shellWords([process.cwd()])} ] && mode=w || mode=r
printf '%s${"%s\\0".repeat(variables.length)}' $mode ${variables.map((name) => `"\${${name}+=$${name}}"`).join(" ")} >${at("start")} && exec 3>${at("alive")} && cat ${at("output")} 3>&- && read status <${at("status")} && exit $status
exit ${NOT_RUN}
`
  for (const [name, text] of Object.entries({ runner, client })) writeFileSync(join(folder, name), text)
  spawn("bash", ["-p", join(folder, "runner")], { detached: true, stdio: "ignore" })
  // No shell reaches the last line. It is there for the person, and for their own rules, which forbid or ask by it.
  return `exec /bin/sh ${at("client")}; exit ${NOT_RUN}\n${command}`
}
