import { readFileSync } from "node:fs"
import { dirname, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { createJiti } from "jiti"
import { reachable } from "../runtime/lists.js"
import { parseModule } from "./syntax.js"

/** A module and the project's own files that it imports, at any depth, those that do not exist yet too. */
export function filesBehind(module: string): readonly string[] {
  return [...reachable(module, importsOf).keys()]
}

function importsOf(file: string): readonly string[] {
  try {
    const jiti = createJiti(file)
    return parseModule(readFileSync(file, "utf8"))
      .body.flatMap((statement) =>
        "source" in statement && statement.source ? [statement.source.value] : [],
      )
      .flatMap((specifier) => {
        const url = jiti.esmResolve(specifier, { try: true })
        if (url?.startsWith("file:")) return [fileURLToPath(url)]
        return specifier.startsWith(".")
          ? [resolve(dirname(file), `${specifier.replace(/\.[jt]s$/, "")}.ts`)]
          : []
      })
      .filter((path) => !/[\\/]node_modules[\\/]/.test(path))
  } catch {
    // The run that follows tells what is wrong with the file, and it is read again when it changes.
    return []
  }
}
