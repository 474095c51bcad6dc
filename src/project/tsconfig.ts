import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import type * as Jsonc from "jsonc-parser"
import { reachable } from "../runtime/lists.js"

interface Tsconfig {
  readonly extends?: string | readonly string[]
  readonly compilerOptions?: { readonly paths?: unknown; readonly baseUrl?: unknown }
}

/** A tsconfig.json and the files that it extends. */
export function tsconfigChain(tsconfig: string): readonly string[] {
  const basesOf = (file: string): readonly string[] =>
    [readTsconfig(file).extends ?? []].flat().flatMap((base) => {
      const found = [base, `${base}/tsconfig.json`].map((name) =>
        attempt(() => createRequire(file).resolve(name)),
      )
      return found.find((path) => path?.endsWith(".json")) ?? []
    })
  return [...reachable(tsconfig, basesOf).keys()]
}

export function mapsImports(tsconfig: string): boolean {
  return tsconfigChain(tsconfig).some((file) => {
    const { paths, baseUrl } = readTsconfig(file).compilerOptions ?? {}
    return (paths ?? baseUrl) !== undefined
  })
}

function readTsconfig(file: string): Tsconfig {
  // Loaded here, so that a project with no tsconfig does not wait for it.
  const { parse }: typeof Jsonc = createRequire(import.meta.url)("jsonc-parser")
  return attempt(() => parse(readFileSync(file, "utf8"))) ?? {}
}

/** A fault in a tsconfig or a package.json is for tsc to tell, or for the run of a config that needs it. */
export function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}
