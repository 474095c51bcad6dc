import fc from "fast-check"

export const runs = (numRuns) => ({ seed: Number(process.env.SEED ?? 1), numRuns })

const anyJson = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom("", "__proto__", "constructor", "..", "\0", -1, 1e308, [], {}, [[]], null, true),
)

const pathsIn = (value) =>
  typeof value === "object" && value !== null
    ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((rest) => [key, ...rest])])
    : []

/** JSON text of `value`, with one part at any depth replaced or left out. */
export const withPartChanged = (value) =>
  fc.tuple(fc.constantFrom(...pathsIn(value)), fc.option(anyJson, { nil: undefined })).map(([path, part]) => {
    const copy = structuredClone(value)
    path.slice(0, -1).reduce((each, key) => each[key], copy)[path.at(-1)] = part
    return JSON.stringify(copy)
  })

/** The same, or its text with a few characters cut or put in. */
export function damaged(value) {
  const text = JSON.stringify(value)
  const edited = fc
    .tuple(fc.noBias(fc.nat(text.length)), fc.nat(3), fc.constantFrom("", ...'{}[]",:-0e\\\0 '))
    .map(([at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut))
  return fc.oneof(withPartChanged(value), edited)
}
