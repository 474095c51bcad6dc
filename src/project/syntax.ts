import { createRequire } from "node:module"
import type * as Babel from "@babel/parser"

export type Program = ReturnType<typeof Babel.parse>["program"]
export type Expression = Extract<Program["body"][number], { type: "ExpressionStatement" }>["expression"]
export type Property = Extract<Expression, { type: "ObjectExpression" }>["properties"][number]

/** Parses a TypeScript module without running it. Throws a SyntaxError with a `loc`. */
export function parseModule(text: string, lenient = false): Program {
  // With import, Node would first scan this large CommonJS file for its exports.
  const { parse }: typeof Babel = createRequire(import.meta.url)("#babel-parser")
  return parse(text, {
    sourceType: "module",
    plugins: ["typescript"],
    attachComment: false,
    errorRecovery: lenient,
  }).program
}

/** The key of a property, if it is written out. */
export function keyOf(property: Property): string | undefined {
  if (property.type !== "ObjectProperty") return undefined
  const { key, computed } = property
  if (key.type === "StringLiteral" || key.type === "NumericLiteral") return String(key.value)
  return key.type === "Identifier" && !computed ? key.name : undefined
}

/** The value of an expression that is only JSON in TypeScript's spelling. Throws on anything else. */
export function literalValue(node: Expression): unknown {
  switch (node.type) {
    case "StringLiteral":
    case "NumericLiteral":
    case "BooleanLiteral":
      return node.value
    case "ArrayExpression":
      return node.elements.map((element) => literalValue(element as Expression))
    case "ObjectExpression":
      return Object.fromEntries(
        node.properties.map((property) => {
          const key = keyOf(property)
          // Only as a computed key is __proto__ a property.
          if (
            key === undefined ||
            property.type !== "ObjectProperty" ||
            (key === "__proto__" && !property.computed)
          ) {
            throw new SyntaxError("expected a plain property")
          }
          return [key, literalValue(property.value as Expression)]
        }),
      )
    default:
      if (
        node.type === "UnaryExpression" &&
        node.operator === "-" &&
        node.argument.type === "NumericLiteral"
      ) {
        return -node.argument.value
      }
      throw new SyntaxError(`expected plain data but found ${node.type}`)
  }
}

export type Node = Expression | Property | Program

/** Every node under `node`, itself first. `onChild` learns who is whose parent. */
export function* nodesIn(node: Node, onChild?: (child: Node, parent: Node) => void): Iterable<Node> {
  yield node
  for (const child of Object.values(node).flat()) {
    if (typeof child?.type !== "string") continue
    onChild?.(child, node)
    yield* nodesIn(child, onChild)
  }
}
