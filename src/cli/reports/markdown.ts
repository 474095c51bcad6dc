import { printable } from "../../runtime/text.js"

/** Outside text as a code span, where it cannot become a link, a mention, HTML or another cell. */
export function code(text: string): string {
  // Renderers disagree on how a backslash protects a bar in a table.
  const plain = printable(text).replaceAll("|", "\\u007c")
  const longest = (plain.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0)
  const fence = "`".repeat(longest + 1)
  return longest > 0 || plain === "" ? `${fence} ${plain} ${fence}` : fence + plain + fence
}

/** A sentence of ours, in which all outside text went through `quote`. */
export function sentence(text: string): string {
  return text.replace(/"((?:[^"\\]|\\.)*)"/g, (_, quoted: string) => code(quoted))
}

export function table(heads: readonly string[], rows: readonly (readonly string[])[]): string {
  return [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n")
}
