import { LineCounter } from "yaml"
import type { Position } from "./project-error.js"

export type Locate = (offset: number) => Required<Position>

/** Turns offsets in a file's text into lines and columns. */
export function positionsIn(file: string, text: string): Locate {
  let lines: LineCounter | undefined
  return (offset) => {
    if (!lines) {
      lines = new LineCounter()
      lines.addNewLine(0)
      for (const { index } of text.matchAll(/\n/g)) lines.addNewLine(index + 1)
    }
    const { line, col } = lines.linePos(offset)
    return { file, line, column: col }
  }
}
