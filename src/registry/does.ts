import { idOf } from "../runtime/names.js"
import { ACTIONS, type DoesData } from "../runtime/policy-data.js"
import { claudeCode } from "./claude-code.js"
import type { SourceDefinition, ToolSpec } from "./source-types.js"

const PATH_WORDS =
  /(^|_)(\w*paths?|files?|filenames?|dirs?|director(y|ies)|folders?|cwd|source|destination|src|de?st)(_|$)/
const SHELL_WORDS = /(^|_)(command|cmd|script)(_|$)/

/** A tool as the build sees it. */
export interface KnownTool {
  readonly id: string
  /** Without the server. */
  readonly name: string
  readonly spec: ToolSpec
  readonly source: SourceDefinition
  /** A host provides it, or would take it for its own. */
  readonly builtIn: boolean
}

/** A host runs its own built-in for a bare name, whichever toolset lists it. So unless told, it does what that does. */
export function knownTool(source: SourceDefinition, name: string, spec: ToolSpec): KnownTool {
  const id = idOf(source.server, name)
  const does = spec.does ? undefined : claudeCode.tools[id]?.does
  const bound = Object.values(does ?? {}).flat()
  const inherits = bound.length > 0 && bound.every((argument) => spec.args?.includes(argument) ?? true)
  return { id, name, source, spec: inherits ? { ...spec, does } : spec, builtIn: source.builtIn || inherits }
}

/** What the tool says that it does, as far as that concerns this machine. */
export function declaredBy({ spec: { does = {} }, source }: KnownTool): DoesData {
  const said = ACTIONS.flatMap((action) => {
    const names =
      action === "mayWrite" || (!source.local && action !== "starts" && action !== "shell")
        ? []
        : [does[action] ?? []].flat()
    return names.length > 0 ? [[action, names] as const] : []
  })
  return Object.fromEntries(said)
}

/** Could it touch this machine's files without saying how? */
export function isUndeclared({ spec, source }: KnownTool): boolean {
  return source.local && spec.does === undefined
}

export function isReadOnly({ spec: { tags = [] } }: KnownTool): boolean {
  return tags.includes("read") || tags.includes("readOnlyHint")
}

/** The arguments whose names suggest a path, or a command line. */
export function argumentsLike(kind: "path" | "shell", { spec: { args = [] } }: KnownTool): readonly string[] {
  const words = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|\W/g, "_").toLowerCase()
  return args.filter((name) => (kind === "path" ? PATH_WORDS : SHELL_WORDS).test(words(name)))
}
