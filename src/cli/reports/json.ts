import { printable } from "../../runtime/text.js"

/** JSON that is safe on a terminal too: the escapes of `printable` are JSON's own. */
export function asJson(value: unknown): string {
  return JSON.stringify(value, undefined, 2).replace(/[\u007f-\uffff]+/g, printable)
}
