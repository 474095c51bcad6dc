import { printable } from "../../runtime/text.js"

/** Outside text for an element, or for an attribute in double quotes. */
export function escapeHtml(text: string): string {
  return printable(text).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`)
}
