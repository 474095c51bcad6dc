import { existsSync, realpathSync } from "node:fs"
import { basename, dirname, join, resolve } from "node:path"
import { up } from "empathic/find"
import { SERVERS_FOLDER, serverModulePath } from "../../codegen/server-module.js"
import { findConfig } from "../../project/config.js"
import { filesBehind } from "../../project/imports.js"
import { keyOf, parseModule } from "../../project/syntax.js"
import { CONFIG_NAME, DEFAULT_OUT } from "../../registry/protected-files.js"

/** The nearest config, unless another stands above `out` and the nearest imports no module from there. */
export function configFor(out: string | undefined, cwd: string): string | undefined {
  const nearest = findConfig(undefined, cwd)
  if (out === undefined) return nearest
  const aboveOut = up(CONFIG_NAME, { cwd: resolve(cwd, out) })
  if (nearest === undefined || aboveOut === undefined || nearest === aboveOut) return nearest ?? aboveOut
  const folder = realPath(resolve(cwd, out, SERVERS_FOLDER))
  return filesBehind(nearest).some((file) => realPath(dirname(file)) === folder) ? nearest : aboveOut
}

/** A config's `out`, where its text alone settles it. Running a config costs more than asking the servers. */
export function writtenOut(text: string): string | undefined {
  try {
    const { body } = parseModule(text)
    const call = body.find((each) => each.type === "ExportDefaultDeclaration")?.declaration
    if (call?.type !== "CallExpression" || call.callee.type !== "Identifier") return undefined
    const { name } = call.callee
    const isOurs = body.some(
      (each) =>
        each.type === "ImportDeclaration" &&
        each.source.value === "toolcrib" &&
        each.specifiers.some(({ local }) => local.name === name),
    )
    const [policy] = call.arguments
    if (!isOurs || policy?.type !== "ObjectExpression") return undefined
    const last = policy.properties.findLast((property) => (keyOf(property) ?? "out") === "out")
    if (!last) return DEFAULT_OUT
    return last.type === "ObjectProperty" && keyOf(last) && last.value.type === "StringLiteral"
      ? last.value.value
      : undefined
  } catch {
    return undefined
  }
}

/** A config that does not load cannot give its `out`, but its imports show where it expects the modules. */
export function importedFolder(config: string, servers: readonly string[]): string | undefined {
  const endings = new Set(servers.map((name) => serverModulePath(SERVERS_FOLDER, name)))
  const module = filesBehind(config).find((file) =>
    endings.has(join(basename(dirname(file)), basename(file))),
  )
  return module && dirname(dirname(module))
}

export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : path
}
