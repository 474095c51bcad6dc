/** New for each run, unless SEED repeats one. */
export const SEED = Number(process.env.SEED ?? Math.floor(Math.random() * 2 ** 31))

let state = SEED

/** A whole number from 0 to `bound` - 1. */
export function random(bound: number): number {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0
  return Math.floor((state / 2 ** 32) * bound)
}

export function sample<Item>(items: readonly Item[], count: number): Item[] {
  const left = [...items]
  return Array.from(
    { length: Math.min(count, left.length) },
    () => left.splice(random(left.length), 1)[0] as Item,
  )
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] as number
}

/** Nanoseconds for one call of each job: the median of rounds in which the jobs take turns. */
export function timeCalls<Name extends string>(
  jobs: Record<Name, () => unknown>,
  rounds = 9,
): Record<Name, number> {
  const batch = (job: () => unknown, calls: number): number => {
    const start = performance.now()
    for (let call = 0; call < calls; call++) sink = job()
    return performance.now() - start
  }
  const sized = Object.entries<() => unknown>(jobs).map(([name, job]) => {
    let calls = 1
    while (batch(job, calls) < 25) calls *= 2
    return { name, job, calls, times: [] as number[] }
  })
  for (let round = 0; round < rounds; round++) {
    for (const { job, calls, times } of sized) times.push((batch(job, calls) * 1e6) / calls)
  }
  return Object.fromEntries(sized.map(({ name, times }) => [name, median(times)])) as Record<Name, number>
}

/** Keeps the engine from dropping a call whose result is unused. */
export let sink: unknown

/** The same for slow or asynchronous jobs: one call a round, after one that is not counted. */
export async function timeRuns<Name extends string>(
  jobs: Record<Name, () => unknown>,
  rounds = 7,
  untimed: () => unknown = () => {},
): Promise<Record<Name, number>> {
  const timed = Object.entries<() => unknown>(jobs).map(([name, job]) => ({
    name,
    job,
    times: [] as number[],
  }))
  for (let round = -1; round < rounds; round++) {
    for (const { job, times } of timed) {
      const start = performance.now()
      await job()
      if (round >= 0) times.push((performance.now() - start) * 1e6)
      await untimed()
    }
  }
  return Object.fromEntries(timed.map(({ name, times }) => [name, median(times)])) as Record<Name, number>
}

export function duration(nanoseconds: number): string {
  const step = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.abs(nanoseconds)) / 3)))
  return `${Number((nanoseconds / 1000 ** step).toPrecision(3))} ${["ns", "µs", "ms", "s"][step]}`
}

export function ratio(over: number, under: number): string {
  return `${Number((over / under).toPrecision(2))}x`
}

/** Prints a Markdown table. */
export function table(title: string, rows: readonly Record<string, string | number>[]): void {
  const heads = [...new Set(rows.flatMap(Object.keys))]
  const lines = [heads, heads.map(() => "---"), ...rows.map((row) => heads.map((head) => row[head] ?? ""))]
  console.log(`\n### ${title}\n\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`)
}
