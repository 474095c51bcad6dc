import * as Effect from "effect/Effect"
import { literal, propertyKey } from "../../../codegen/write-value.js"
import { requireText } from "../../../project/files.js"
import type { CannotRunError } from "../../../project/project-error.js"
import { type Expression, keyOf, nodesIn, parseModule } from "../../../project/syntax.js"
import { isRecord } from "../../../runtime/lists.js"
import { printable } from "../../../runtime/text.js"
import { MarkedList } from "./proposal.js"

const MARK = "REFUSED"
const WIDTH = 100
const STEP = "  "

/** The names that the config's own code has. */
export interface Vocabulary {
  readonly registry: string
  /** What it imports from toolcrib. */
  readonly imported: ReadonlySet<string>
}

export function vocabularyOf(config: string): Effect.Effect<Vocabulary, CannotRunError> {
  return Effect.map(requireText(config), (text) => {
    const program = parseModule(text, true)
    const imported = program.body.flatMap((node) =>
      node.type === "ImportDeclaration" && node.source.value === "toolcrib"
        ? node.specifiers.map(({ local }) => local.name)
        : [],
    )
    const [registry] = [...nodesIn(program)].flatMap((node) => {
      const value = node.type === "ObjectProperty" && keyOf(node) === "registry" && (node.value as Expression)
      return value && /^(Identifier|MemberExpression)$/.test(value.type)
        ? text.slice(value.start ?? 0, value.end ?? 0)
        : []
    })
    return { registry: registry ?? "tools", imported: new Set(imported) }
  })
}

/** An agent's entry in the config. Logged text stands only in string literals, and on one line in comments. */
export function agentCode(
  agent: string,
  fields: object | undefined,
  notes: readonly string[],
  { registry, imported }: Vocabulary,
): string {
  const block = (brackets: string, lines: readonly string[], indent: string): string => {
    const inline = lines.map((line) => line.slice(0, -1)).join(", ")
    const fits = lines.every((line) => line.endsWith(",") && !line.includes("\n"))
    if (fits && indent.length + inline.length < WIDTH - 30 && indent !== "")
      return brackets === "{}" && inline ? `{ ${inline} }` : `${brackets[0]}${inline}${brackets[1]}`
    return [brackets[0], ...lines.map((line) => indent + STEP + line), indent + brackets[1]].join("\n")
  }

  /** `depth` counts down to the level at which an object is a limit. */
  const write = (value: unknown, indent: string, depth = -1): string => {
    if (typeof value === "string") return literal(value)
    if (Array.isArray(value))
      return write(new MarkedList(value.map((each) => ({ value: each, refused: false }))), indent)
    if (value instanceof MarkedList) {
      const lines = value.entries.map(
        (entry) => `${write(entry.value, "")},${entry.refused ? ` // ${MARK}` : ""}`,
      )
      const list = block("[]", lines, indent)
      return value.isRole ? `${registry}.role(${list})` : list
    }
    if (!isRecord(value)) return String(value)
    const entries = Object.entries(value)
    const [[kind = "", inner] = []] = entries
    // A limit is plain data, so it compiles as that where the config does not import its function.
    if (depth === 0 && entries.length === 1 && imported.has(kind)) {
      if (kind === "absent") return "absent()"
      return `${kind}(${write(inner, indent, innerDepth(kind))})`
    }
    const depthOf = (key: string): number => {
      if (indent === "") return key === "limits" || key === "confirmUnless" ? 2 : -1
      return depth === 0 ? innerDepth(key) : depth - 1
    }
    const lines = entries.map(
      ([key, each]) => `${propertyKey(key)}: ${write(each, indent + STEP, depthOf(key))},`,
    )
    return block("{}", lines, indent)
  }

  const comments = notes.map((note) => `// ${printable(note)}`)
  return [...comments, ...(fields ? [`${propertyKey(agent)}: ${write(fields, "")},`] : [])].join("\n")
}

/** What a limit holds is a limit again, or a reference to the context, but for the names in `fields`. */
function innerDepth(kind: string): number {
  return kind === "fields" ? 1 : 0
}
