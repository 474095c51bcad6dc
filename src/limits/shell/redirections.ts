import type { Redirection } from "unbash"
import { quote } from "../../runtime/text.js"

/** Allows a redirection between descriptors, or to or from /dev/null. */
export function refuseRedirection(redirect: Redirection, line: string): string | undefined {
  if (opensNoFile(redirect, line)) return undefined
  if (redirect.type === "HereDoc") return "a here-document must follow a command, not a subshell"
  return `${quote(line.slice(redirect.pos, redirect.end))} is not a redirection like 2>&1 or >/dev/null`
}

function opensNoFile(redirect: Redirection, line: string): boolean {
  if (redirect.type !== "Redirect") return false
  const { operator, descriptor, target, pos } = redirect
  // To zsh, a descriptor of two digits is an argument, and a digit before "&>" is not.
  if (descriptor && descriptor.end - descriptor.pos !== 1) return false
  if (operator === "&>" && (descriptor || /\d/.test(line.charAt(pos - 1)))) return false
  if (operator === ">&" || operator === "<&") return /^[\d-]$/.test(target?.text ?? "")
  return [">", ">>", "&>", "<"].includes(operator) && target?.text === "/dev/null"
}
