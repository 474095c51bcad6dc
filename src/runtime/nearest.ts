const LONGEST_NAME = 256
/** Some milliseconds of work. A tenant can send wrong names, and must not keep a large registry busy with them. */
const MOST_STEPS = 1_000_000

/** Gives the candidate that `name` most likely stands for, if any is close. */
export type Nearest = (name: string, candidates: Iterable<string>) => string | undefined

export const nearest: Nearest = (name, candidates) => nearestWithinBudget()(name, candidates)

/** A `nearest` for all the wrong names of one input. Once its steps are spent, it finds no more. */
export function nearestWithinBudget(): Nearest {
  let steps = MOST_STEPS
  const row: number[] = []

  // Written out because toolcrib/runtime has no dependency. Gives up at `bound`.
  function editDistance(a: string, b: string, bound: number): number {
    if (Math.abs(a.length - b.length) >= bound) return bound
    let start = 0
    while (start < a.length && a[start] === b[start]) start++
    let cell = b.length - start
    for (let column = start; column <= b.length; column++) row[column] = column - start
    for (let line = start; line < a.length; line++) {
      let diagonal = line - start
      cell = diagonal + 1
      let least = cell
      for (let column = start + 1; column <= b.length; column++) {
        const above = row[column] as number
        cell = Math.min(above + 1, cell + 1, diagonal + (a[line] === b[column - 1] ? 0 : 1))
        row[column] = cell
        diagonal = above
        least = Math.min(least, cell)
      }
      steps -= b.length - start
      if (least >= bound) return bound
    }
    return cell
  }

  function search(wanted: string, candidates: readonly string[], most: number): string | undefined {
    const bare = `.${wanted}`
    const [scoped] = /^[^(]+(?=\()/.exec(wanted) ?? []
    let best: string | undefined
    let bound = most + 1
    for (const candidate of candidates) {
      steps -= 4
      if (steps < 0) break
      const lower = candidate.toLowerCase()
      // A tool without its server, or with a scope such as shell(git:*), is one typo however long.
      const distance = lower === scoped || lower.endsWith(bare) ? 1 : editDistance(wanted, lower, bound)
      if (distance < bound) [best, bound] = [candidate, distance]
    }
    return best
  }

  return (name, candidates) => {
    if (name.length > LONGEST_NAME || steps < 0) return undefined
    const all: readonly string[] = Array.isArray(candidates) ? candidates : [...candidates]
    // A close match is far cheaper to find than a distant one.
    return (
      search(name.toLowerCase(), all, 1) ?? search(name.toLowerCase(), all, Math.max(2, name.length >> 1))
    )
  }
}
