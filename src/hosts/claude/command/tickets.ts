// Claude runs hooks side by side, and the slowest one's input wins, so another hook could put a bare command in place of
// a confined one. Each confined command therefore has a ticket, and while one is open the shell runs no command without.

import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs"
import { basename, join } from "node:path"
import type {
  BaseHookInput,
  PostToolUseFailureHookInput,
  PostToolUseHookInput,
} from "@anthropic-ai/claude-agent-sdk"
import { NOT_RUN } from "../../../sandbox/launcher.js"
import { shellWords } from "../../../sandbox/quoting.js"
import { LEDGERS_FOLDER } from "../../../sinks/project-log.js"

/** A command in the background may start a little after its call has ended. */
const SPARE_MS = 3000
const REFUSAL =
  "toolcrib: the command did not run. Another hook rewrote it and would have taken its sandbox off, or a sandboxed command is about to start. Try once more. If it fails again, a person should keep that hook off Bash."

export class Tickets {
  readonly #folder: string
  /** Each agent's tickets start with this. */
  readonly #owner: string

  constructor(root: string, { session_id, agent_id = "main" }: BaseHookInput) {
    this.#folder = join(root, LEDGERS_FOLDER, session_id)
    this.#owner = `${agent_id}.`
  }

  /** Claude runs `script` before each command of the session, in bash or zsh. */
  guard(script: string): void {
    this.closeAll()
    appendFileSync(
      script,
      `_toolcrib=$(command ls ${shellWords([this.#folder])} 2>/dev/null)
if [ -n "$_toolcrib" ] && ! command grep -qF "$_toolcrib" <<<"\${BASH_EXECUTION_STRING-}\${ZSH_EXECUTION_STRING-}"
then echo ${shellWords([REFUSAL])} >&2; exit ${NOT_RUN}; fi
`,
    )
  }

  /**
   * What runs `confined` in place of `command`. The first line never returns. The command follows it for a person to
   * read, and because Claude applies their rules to this text.
   */
  issue(command: string, confined: string): string {
    const ticket = join(this.#folder, this.#owner + Math.random().toString(36).slice(2).padEnd(8, "0"))
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
    writeFileSync(ticket, `#!/bin/sh\n/bin/rm -f -- "$0"\nexec ${confined}\n`, { mode: 0o700, flag: "wx" })
    return `exec ${shellWords([ticket])}\n${command}`
  }

  /** Did a command run without a ticket? Claude may run one without the session's script. */
  wasDodged(hook: PostToolUseHookInput | PostToolUseFailureHookInput): boolean {
    const [first = ""] = String(Object(hook.tool_input).command).split("\n", 1)
    const hasTicket = first.startsWith("exec ") && first.includes(`${basename(this.#folder)}/${this.#owner}`)
    const wasRefused = "error" in hook && hook.error.includes(REFUSAL)
    return !hasTicket && !wasRefused
  }

  /** Closes those of the agent's calls that did not run. */
  async close(inBackground: boolean): Promise<void> {
    for (const end = Date.now() + SPARE_MS; inBackground && this.#open().length > 0 && Date.now() < end; )
      await new Promise((resolve) => setTimeout(resolve, 20))
    for (const ticket of this.#open()) rmSync(ticket, { force: true })
  }

  closeAll(): void {
    for (const ticket of this.#open("")) rmSync(ticket, { force: true })
  }

  #open(start = this.#owner): string[] {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : []
    return names.filter((name) => name.startsWith(start)).map((name) => join(this.#folder, name))
  }
}
