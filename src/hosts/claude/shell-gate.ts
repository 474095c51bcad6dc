// Claude runs hooks side by side, and the slowest one's input wins. A hook of a settings file or a plugin could so put a
// bare command in place of a confined one. But Claude hands each line to CLAUDE_CODE_SHELL_PREFIX last, and this gate runs
// only what the guard admitted.

import { rmSync } from "node:fs"
import { programAt } from "../../limits/shell/sandbox-needs.js"
import { NOT_RUN } from "../../sandbox/launcher.js"
import { newId, privateFolder, scriptPath, writeScript } from "../../sandbox/private-folder.js"
import { shellWords } from "../../sandbox/quoting.js"

const TICKET = "toolcrib-call-"
const FIRST_LINE = new RegExp(`^.*/${TICKET}[\\da-f]{24}'?\\n`)
/** A command in the background may start a little after its call has ended. */
const SPARE_MS = 60_000

let gate: string | undefined

/** What Claude's environment must hold for the gate. */
export function gateVariables(): Record<string, string> {
  const [bash, folder] = [programAt("bash") as string, privateFolder()]
  // Claude 2.1.358 also starts hooks and servers through the prefix. It gives those CLAUDE_PROJECT_DIR, and ends the
  // line of a tool's call by noting its folder.
  gate ??= writeScript(
    folder,
    "gate",
    `#!${bash} -p
[[ -v CLAUDE_PROJECT_DIR && $1 != *'pwd -P >|'* ]] && exec "$BASH" --norc -c "$1"
[[ $1 =~ ${TICKET}[0-9a-f]{24} ]] && . ${shellWords([scriptPath(folder, "")])}/"$BASH_REMATCH"
echo "toolcrib: the command did not run, as a hook changed it after it was admitted." >&2
exit ${NOT_RUN}
`,
  )
  return { CLAUDE_CODE_SHELL_PREFIX: gate, CLAUDE_CODE_SHELL: bash }
}

/** Lets one command line through the gate. */
export interface Ticket {
  /** The model's command, after a line that names the ticket. */
  readonly command: string
  discard(): void
}

/**
 * `confined` is what runs in place of `command`, if the agent has a sandbox. The first line then never returns, with or
 * without the gate. The command follows it because Claude applies its own rules, such as the caller's denials, to this text.
 */
export function ticketFor(command: string, confined: string | undefined, kept: readonly string[]): Ticket {
  const script =
    confined === undefined ? 'exec "$BASH" --norc -c "$1"' : `exec ${confined} ${shellWords(kept)}`
  const path = writeScript(privateFolder(), TICKET + newId(), script)
  const first = confined === undefined ? [":", path] : ["exec", programAt("bash") as string, "-p", path]
  return {
    command: `${shellWords(first)}\n${command}`,
    discard: () => void setTimeout(() => rmSync(path, { force: true }), SPARE_MS).unref(),
  }
}

/** An input as the model gave it. */
export function withoutTicket<Input extends Record<string, unknown>>(input: Input): Input {
  const { command } = input
  return typeof command === "string" ? { ...input, command: command.replace(FIRST_LINE, "") } : input
}
