import { Help } from "commander"
import { printable } from "../../runtime/text.js"

export function terminalWidth(): number {
  return Math.max(60, process.stdout.columns || 80)
}

const help = Object.assign(new Help(), { minWidthToWrap: 1 })

/** `lead`, then `text` made printable and wrapped to the terminal, each line starting under the first. */
export function hanging(lead: string, text: string): string {
  const indent = help.displayWidth(lead)
  const wrapped = help.boxWrap(printable(text), terminalWidth() - indent)
  return lead + wrapped.replaceAll("\n", `\n${" ".repeat(indent)}`)
}
