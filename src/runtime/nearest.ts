const LONGEST_NAME = 256

/** The candidate that `name` most likely stands for, if any is close. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > LONGEST_NAME) return undefined
  const wanted = name.toLowerCase()
  let best: string | undefined
  let bound = Math.max(2, wanted.length >> 1) + 1
  for (const candidate of candidates) {
    const lower = candidate.toLowerCase()
    // A tool without its server, or with a scope such as Bash(git:*), is one slip however long.
    const oneSlip = lower.endsWith(`.${wanted}`) || wanted.startsWith(`${lower}(`)
    const distance = oneSlip ? 1 : editDistance(wanted, lower, bound)
    if (distance < bound) [best, bound] = [candidate, distance]
  }
  return best
}

// Written out because toolcrib/runtime has no dependency. Gives up at `bound`.
function editDistance(a: string, b: string, bound: number): number {
  if (Math.abs(a.length - b.length) >= bound) return bound
  const row = Array.from({ length: b.length + 1 }, (_, column) => column)
  let cell = b.length
  for (let line = 0; line < a.length; line++) {
    let diagonal = line
    cell = line + 1
    let least = cell
    for (let column = 1; column <= b.length; column++) {
      const above = row[column] as number
      cell = Math.min(above + 1, cell + 1, diagonal + (a[line] === b[column - 1] ? 0 : 1))
      row[column] = cell
      diagonal = above
      least = Math.min(least, cell)
    }
    if (least >= bound) return bound
  }
  return cell
}
