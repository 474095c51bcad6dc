import type { Position } from "./project-error.js"

export type Locate = (offset: number) => Required<Position>

/** The offset at which each line starts. */
export function lineStarts(text: string): readonly number[] {
  return [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)]
}

/** The line and column of an offset, both counted from 0. */
export function lineAndColumn(starts: readonly number[], offset: number): [number, number] {
  let [line, beyond] = [0, starts.length]
  while (beyond - line > 1) {
    const middle = (line + beyond) >> 1
    if ((starts[middle] as number) <= offset) line = middle
    else beyond = middle
  }
  return [line, offset - (starts[line] as number)]
}

/** Turns offsets in a file's text into positions. */
export function positionsIn(file: string, text: string): Locate {
  let starts: readonly number[] | undefined
  return (offset) => {
    starts ??= lineStarts(text)
    const [line, column] = lineAndColumn(starts, offset)
    return { file, line: line + 1, column: column + 1 }
  }
}
