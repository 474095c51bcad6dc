// What `toolcrib run` passes on. An option that is not listed here could lift the enforcement. So could a
// profile, as Codex does not tell what one holds, such as a denial or a hook that rewrites commands.

import { parseArgs } from "node:util"
import { quote } from "../../runtime/text.js"

const [FLAG, VALUE] = [{ type: "boolean" }, { type: "string" }] as const
const OPTIONS = {
  ...Object.fromEntries(
    [
      ...["all", "approve-for-me", "dangerously-bypass-approvals-and-sandbox", "ephemeral", "json", "last"],
      ...["no-alt-screen", "oss", "skip-git-repo-check", "strict-config", "yolo"],
    ].map((name) => [name, FLAG]),
  ),
  ...Object.fromEntries(
    ["add-dir", "color", "disable", "local-provider", "output-schema"].map((name) => [name, VALUE]),
  ),
  "ask-for-approval": { ...VALUE, short: "a" },
  config: { ...VALUE, short: "c" },
  help: { ...FLAG, short: "h" },
  image: { ...VALUE, short: "i" },
  model: { ...VALUE, short: "m" },
  "output-last-message": { ...VALUE, short: "o" },
  sandbox: { ...VALUE, short: "s" },
  version: { ...FLAG, short: "V" },
}
const SETTINGS =
  /^(model\w*|approval_policy|approvals_reviewer|sandbox_\w+|service_tier|personality|tui)\s*[.=]/
const COMMANDS = ["exec", "e", "resume", "fork"]

/** Why these arguments are refused, if they are. */
export function refusalOf(args: readonly string[]): string | undefined {
  const { tokens } = parseArgs({ args: [...args], options: OPTIONS, strict: false, tokens: true })
  const end = tokens.findIndex(({ kind }) => kind === "option-terminator")
  const words: string[] = []
  for (const token of end < 0 ? tokens : tokens.slice(0, end)) {
    if (token.kind === "positional") words.push(token.value)
    if (token.kind !== "option") continue
    const { name, rawName, value = "" } = token
    const lifts =
      !Object.hasOwn(OPTIONS, name) ||
      value.startsWith("-") ||
      (name === "config" && !SETTINGS.test(value)) ||
      (name === "disable" && value.includes("hooks"))
    if (lifts) return `${quote(`${rawName} ${value}`.trim())} could lift the enforcement. Leave it out.`
    if (name === "disable" && words.length > 0)
      return `after ${quote(words[0])}, --disable would replace toolcrib's own. Put it first.`
  }
  const [first = "", second] = words
  const other = COMMANDS.includes(first)
    ? second === "review" && second
    : /^[a-z][a-z-]*$/.test(first) && first
  return other
    ? `toolcrib holds only a session of codex, exec, resume or fork, and not ${quote(other)}. If that is a prompt, put -- before it.`
    : undefined
}
