// The paths that an import is written for. jiti gives only the real file, and so hides a link on the way.

import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, resolve } from "node:path"
import { up } from "empathic/find"
import type * as GetTsconfig from "get-tsconfig"
import type * as Jsonc from "jsonc-parser"
import type * as PackageMaps from "resolve-pkg-maps"
import { attempt } from "./tsconfig.js"

// Loaded on demand, so that a config with no alias does not wait for them.
const load = createRequire(import.meta.url)

/** Gives the paths that `specifier` in `file` stands for. */
export function writtenPaths(
  tsconfig: string | false,
): (specifier: string, file: string) => readonly string[] {
  const mapped = tsconfig ? matcherOf(tsconfig) : null
  return (specifier, file) =>
    specifier.startsWith(".")
      ? [resolve(dirname(file), specifier)]
      : [...(mapped?.(specifier) ?? []), ...(specifier.startsWith("#") ? imported(specifier, file) : [])]
}

function matcherOf(tsconfig: string): GetTsconfig.PathsMatcher | null {
  const { createPathsMatcher, parseTsconfig }: typeof GetTsconfig = load("get-tsconfig")
  return createPathsMatcher({ path: tsconfig, config: parseTsconfig(tsconfig) })
}

function imported(specifier: string, file: string): readonly string[] {
  const manifest = up("package.json", { cwd: dirname(file) })
  if (manifest === undefined) return []
  const { resolveImports }: typeof PackageMaps = load("resolve-pkg-maps")
  const { parse }: typeof Jsonc = load("jsonc-parser")
  const imports = parse(readFileSync(manifest, "utf8"))?.imports
  return ["import", "require"]
    .flatMap((condition) => attempt(() => resolveImports(imports, specifier, ["node", condition])) ?? [])
    .map((target) => resolve(dirname(manifest), target))
}
