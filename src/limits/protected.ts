import { homedir } from "node:os"
import type { CatalogTool } from "../runtime/catalog.js"
import { suggests } from "../runtime/names.js"
import { ANY_PATH, type ProtectedFiles } from "../runtime/policy-data.js"
import type { CallContext, Check, Restriction, RestrictionKind } from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"
import { finderFor } from "./fs/own-files.js"
import { absoluteFor, fold, onPath, resolvePath } from "./fs/real-path.js"
import { firstRefusal, onEach } from "./value-check.js"

const DECIDES = "decides what agents are granted"
const DEEPEST = 8

/** Keeps every tool that writes off the policy's own files. For an agent with `files`, that kind does it. */
export const protectedKind: RestrictionKind = {
  key: "protected",
  on: (tool, { files }, policy) => (files ? [] : protectionsOn(tool, policy.protected, () => [])),
}

/** `naming` gives the plain start of each glob of `files.write` that matches a path. One that is protected lifts. */
export function protectionsOn(
  tool: CatalogTool,
  own: ProtectedFiles | undefined,
  naming: (path: string, call: CallContext) => readonly string[],
): readonly Restriction[] {
  const { writes, mayWrite } = tool.does
  const bound = writes ?? mayWrite
  if (!own || !bound) return []
  const onePath = onPath((resolved, call) => {
    const entryAt = finderFor(own)
    const entry = entryAt(resolved, Boolean(writes))
    const lifts = (base: string): boolean => entryAt(resolvePath(resolved.root, base), false) !== undefined
    return entry && !naming(resolved.path, call).some(lifts) ? `${quote(entry)} ${DECIDES}` : undefined
  })
  // An argument that only looks like a path may be anything else, so it is refused only for what it would name.
  const guessed: Check = (value, call) =>
    firstRefusal(pathsIn(value, DEEPEST), (path) => {
      const refusal = onePath(
        path
          .replace(/^[\s"']+|(?<![\s"'])[\s"']+$/g, "")
          .replace(/^file:(\/\/)?/, "")
          .replace(/^~/, homedir),
        call,
      )
      return refusal?.endsWith(DECIDES) ? refusal : undefined
    })
  const check = writes ? onEach(onePath) : guessed
  return bound.map((argument) => ({
    field: "protected",
    code: "protected",
    argument,
    data: Boolean(writes),
    description: `${quote(argument)} is none of the policy's own files`,
    standard: true,
    check(value, call) {
      const [name, given] = argument === ANY_PATH ? ["a path", call.input] : [argument, value]
      const refusal = given == null ? undefined : check(given, call)
      return refusal && `${name} is refused, as ${refusal}. Ask a person to make this change.`
    },
    rewrite: writes && absoluteFor(tool),
    widenedBy: (isDeclared) => (writes && !isDeclared ? undefined : []),
  }))
}

/** The text in a value, through lists and through fields that are named like a path. */
function pathsIn(value: unknown, depth: number): readonly string[] {
  if (typeof value === "string") return [value]
  if (typeof value !== "object" || value === null || depth === 0) return []
  return Object.entries(value).flatMap(([key, inner]) =>
    Array.isArray(value) || suggests("path", key) ? pathsIn(inner, depth - 1) : [],
  )
}

/** Could a glob with this plain start name a protected entry, from some working directory? */
export function mayName(base: string, { anywhere, project }: ProtectedFiles): boolean {
  const stem = (name: string): string => fold(name).replace(/(?<=.)\.\w+$/, "")
  const names = new Set(base.split("/").map(stem))
  return [...anywhere, ...project].some((entry) => names.has(stem(entry.split("/").at(-1) ?? "")))
}
