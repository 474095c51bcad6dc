import { shape } from "../runtime/readers.js"
import type { LimitKind } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import { matcher, nearestEntries, readEntries } from "./shell/entries.js"
import { type CommandList, refuseLine } from "./shell/line.js"
import { onText } from "./value-check.js"

const LONGEST_LINE = 65_536
/** A refusal shows a list of up to this many entries whole. */
const SHORT_LIST = 8

export interface Commands {
  readonly commands: readonly string[]
}

/**
 * A shell command line in which every command is one of these. A last ` *` allows further arguments.
 *
 * @example
 * ```ts
 * import { commands } from "toolcrib"
 *
 * const limits = { run: { command: commands(["git status", "git diff *", "head *"]) } }
 * ```
 */
export function commands(allowed: readonly string[]): Commands {
  return Object.freeze({ commands: allowed })
}

export const commandsKind: LimitKind<Commands> = {
  key: "commands",
  type: "string",
  single: true,
  holdsShell: "bash",
  read: shape<Commands>({ commands: readEntries }, ["commands"]),
  check({ commands: entries }) {
    const list: CommandList = {
      allows: matcher(entries),
      unlisted(command) {
        const refusal = `${quote(command)} is not an allowed command`
        if (entries.length <= SHORT_LIST) return refusal
        return `${refusal} (nearest: ${quoteAll(nearestEntries(entries, command))})`
      },
    }
    return onText(LONGEST_LINE, (line, { cwd }) => refuseLine(line, list, cwd))
  },
  describe: (limit) =>
    limit.commands.length > 0 ? `the commands ${quoteAll(limit.commands)}` : "no command",
  summarise: ({ commands: { length } }) => (length > SHORT_LIST ? `${length} listed commands` : undefined),
  compare(narrow, wide) {
    const allows = matcher(narrow.commands)
    return { allows: wide.commands.filter((entry) => !allows(entry.split(" "))) }
  },
}
