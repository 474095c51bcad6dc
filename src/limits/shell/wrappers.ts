import type { Word } from "unbash"

const DURATION = /^\d+(\.\d+)?[smhd]?$/

/** The command that `timeout 60 ...` or `git -C . ...` comes to, or nothing if `words` are neither. */
export function unwrap(words: readonly Word[], cwd: string | undefined): readonly Word[] | undefined {
  const [name, first, second] = words
  if (!name || !first || !second) return undefined
  if (name.value === "timeout" && DURATION.test(first.text)) return words.slice(2)
  if (name.value === "git" && first.value === "-C" && namesWorkingDirectory(second, cwd))
    return [name, ...words.slice(3)]
  return undefined
}

/** Only "." and the absolute path: after a `cd`, any other relative path leads somewhere else. */
function namesWorkingDirectory({ value, parts }: Word, cwd: string | undefined): boolean {
  if (parts?.some(({ type }) => type === "Glob" || type === "BraceExpansion")) return false
  const trimmed = (path: string): string => path.replace(/(?<=.)\/$/, "")
  return trimmed(value) === "." || (value.startsWith("/") && trimmed(value) === trimmed(cwd ?? process.cwd()))
}

/** What to add to the refusal of a command that looks like one of these wrappers. */
export function wrapperHint([name, first]: readonly string[]): string {
  if (name === "timeout") return ", and timeout takes only a duration before a listed command"
  if (name === "time") return ", and time may only start a pipeline"
  return name === "git" && first === "-C" ? ', and git -C takes only "." or the working directory' : ""
}
