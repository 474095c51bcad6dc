import { existsSync, lstatSync, readFileSync, realpathSync } from "node:fs"
import { basename, dirname, join, resolve } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { up } from "empathic/find"
import { createJiti } from "jiti"
import { MODULE_ENDING } from "../limits/fs/own-files.js"
import { reachable } from "../runtime/lists.js"
import { writtenPaths } from "./aliases.js"
import { type Expression, nodesIn, parseModule } from "./syntax.js"
import { mapsImports, tsconfigChain } from "./tsconfig.js"

const ENDINGS = ["", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".json"]

type Skip = (file: string) => boolean

/** A module and the project's own files that it imports, at any depth, those that do not exist yet too. */
export function filesBehind(module: string, skip: Skip = () => false): readonly string[] {
  const tsconfig = tsconfigBehind(module)
  const settings = tsconfig ? tsconfigChain(tsconfig).filter(isOwn) : []
  return [...walk(module, tsconfig, skip).files, ...settings]
}

/**
 * The tsconfig.json whose `paths` a module needs. One that it can do without has no say: it is not protected, and an
 * agent could point any import at a file of its own there.
 */
export function tsconfigBehind(module: string): string | false {
  const tsconfig = up("tsconfig.json", { cwd: dirname(module) })
  if (tsconfig === undefined) return false
  return mapsImports(tsconfig) && !walk(module, false, () => false).complete && tsconfig
}

/** `complete` says that every package and alias was found. */
function walk(
  module: string,
  tsconfigPaths: string | false,
  skip: Skip,
): { files: string[]; complete: boolean } {
  const jiti = createJiti(module, { tsconfigPaths })
  const pathsOf = writtenPaths(tsconfigPaths)
  let complete = true
  const linked: string[] = []
  const importsOf = (file: string): readonly string[] =>
    specifiersIn(file)
      .filter((specifier) => !/^toolcrib(\/|$)/.test(specifier))
      // The nearest package.json says what "#name" stands for.
      .flatMap((specifier) =>
        specifier.startsWith("#")
          ? [specifier, up("package.json", { cwd: dirname(file) }) ?? []].flat()
          : specifier,
      )
      .flatMap((specifier) => {
        const url = jiti.esmResolve(specifier, { try: true, parentURL: pathToFileURL(file) })
        if (url?.startsWith("file:")) {
          linked.push(...pathsOf(specifier, file).flatMap(linkedNames))
          return fileURLToPath(url)
        }
        if (specifier.startsWith("."))
          return resolve(dirname(file), `${specifier.replace(/\.[jt]s$/, "")}.ts`)
        complete &&= url !== undefined
        return []
      })
      .filter((path) => isOwn(path) && !skip(path))
  const found = [...reachable(module, importsOf).keys()]
  const files = [...new Set([...found, ...linked.filter((path) => isOwn(path) && !skip(path))])]
  return { files, complete }
}

/** If the last name of an import is a link, a new module beside that link could be found first. */
function linkedNames(written: string): string[] {
  const isLink = (path: string): boolean => existsSync(path) && lstatSync(path).isSymbolicLink()
  const stem = written.replace(MODULE_ENDING, "")
  return [stem, join(stem, "index")]
    .filter((each) => ENDINGS.some((ending) => isLink(each + ending)))
    .map((each) => `${join(realpathSync(dirname(each)), basename(each))}.ts`)
}

function isOwn(path: string): boolean {
  return !/[\\/]node_modules[\\/]/.test(path)
}

function specifiersIn(file: string): readonly string[] {
  try {
    const text = readFileSync(file, "utf8")
    const program = parseImporting(text)
    const nodes = /\b(import|require)\s*\(/.test(text) ? nodesIn(program) : program.body
    return [...nodes].flatMap((node) => {
      const named = moduleNamedBy(node as Loading)
      if (named?.type === "TemplateLiteral" && named.expressions.length === 0)
        return named.quasis[0]?.value.raw ?? []
      return named?.type === "StringLiteral" ? named.value : []
    })
  } catch {
    // JSON imports nothing. Of a module, the run tells what is wrong with it.
    return []
  }
}

/** A config's imports are mostly at its top, and to parse all of a large one would add a fifth to `check`. */
function parseImporting(text: string): ReturnType<typeof parseModule> {
  const last = [...text.matchAll(/\b(import|require|from)\b.*/g)].at(-1)
  try {
    return parseModule(last ? text.slice(0, last.index + last[0].length) : "")
  } catch {
    return parseModule(text, true)
  }
}

/** The fields by which some node loads a module. */
interface Loading {
  readonly type: string
  readonly importKind?: string | null
  readonly source?: Expression | null
  readonly expression?: Expression
  readonly callee?: { readonly type: string; readonly name?: string }
  readonly arguments?: readonly Expression[]
}

function moduleNamedBy(node: Loading): Expression | null | undefined {
  if (node.callee?.type === "Import" || node.callee?.name === "require") return node.arguments?.[0]
  if (node.type === "TSExternalModuleReference") return node.expression
  return node.importKind === "type" ? undefined : node.source
}
