import { realpathSync } from "node:fs"
import { basename, dirname, relative, resolve, sep } from "node:path"
import type { Policy } from "../dsl/policy.js"
import { below, realPath } from "../limits/fs/real-path.js"
import { generatedIn, settingsBesideConfig } from "../registry/protected-files.js"
import { sorted } from "../runtime/lists.js"
import { filesBehind } from "./imports.js"

/** The config, then its imports, generated files, hosts' settings and agent files, all from the lowest folder that holds them all. */
export function ownFiles(config: string, { out, agents, hosts }: Policy): readonly string[] {
  const folder = realpathSync(dirname(config))
  const main = resolve(folder, basename(config))
  const generated = generatedIn(out.replace(/\/+$/, "")).map((path) => resolve(folder, path))
  // The folder may be a link, and an import is known by where it really is.
  const isGenerated = (file: string): boolean =>
    generated.some((path) => [path, realPath(folder, path)].some((at) => below(at, file) !== undefined))
  const files = [
    ...filesBehind(main, isGenerated).filter((file) => file !== main),
    ...generated,
    ...settingsBesideConfig(hosts).map((path) => resolve(folder, path)),
    ...Object.values(agents).flatMap(({ agentFile }) => (agentFile ? resolve(folder, agentFile) : [])),
  ]
  let top = folder
  while (top !== dirname(top) && files.some((file) => below(top, file) === undefined)) top = dirname(top)
  const fromTop = (file: string): string => relative(top, file).replaceAll(sep, "/")
  return [fromTop(main), ...sorted(files.map(fromTop))]
}
