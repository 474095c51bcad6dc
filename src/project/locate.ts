import type { Problem } from "../runtime/problems.js"
import { type Expression, keyOf, type Node, nodesIn, type Program } from "./syntax.js"

export interface Spot {
  readonly line: number
  readonly column: number
  /** The agent in whose declaration it lies. */
  readonly agent: string | undefined
}

/** Finds in a config's syntax the place of a problem that was found on its values. */
export class Locator {
  /** Every node, with the nodes that lead to it. */
  readonly #parents = new Map<Node, Node | undefined>()
  readonly #constants = new Map<string, Expression>()

  constructor(private readonly program: Program) {
    for (const node of nodesIn(program, (child, parent) => this.#parents.set(child, parent))) {
      const { type, id, init } = node as { type: string; id?: Expression; init?: Expression }
      if (type === "VariableDeclarator" && id?.type === "Identifier" && init)
        this.#constants.set(id.name, init)
    }
  }

  /** `line` is where the call that threw stands. */
  find({ path, value }: Problem, line: number | undefined): Spot | undefined {
    const calls = [...this.#parents.keys()].filter((node) => node.type === "CallExpression")
    // A chain of calls starts on an earlier line than the method that threw.
    const thrown = calls.filter(
      (call) =>
        line !== undefined &&
        call.loc &&
        call.loc.start.line <= line &&
        line <= (call.callee.loc?.end.line ?? 0),
    )
    const policy = calls.filter(
      ({ callee }) => callee.type === "Identifier" && callee.name === "definePolicy",
    )
    const scopes = (thrown.length > 0 ? thrown : policy).map((call) => this.#follow(call, path))
    const named = [...scopes, this.program].map((scope) => this.#mention(scope, value))
    const nearby = named.slice(0, -1).find(Boolean)
    const node =
      nearby ?? (scopes[0]?.type === "CallExpression" || !scopes[0] ? named.at(-1) : undefined) ?? scopes[0]
    const start = node?.loc?.start
    return node && start
      ? { line: start.line, column: start.column + 1, agent: this.#agentOf(node) }
      : undefined
  }

  /** The deepest node that `path` leads to from the arguments of `call`. */
  #follow(call: Extract<Node, { type: "CallExpression" }>, path: Problem["path"]): Node {
    let found: Node = call
    let values = call.arguments as (Expression | null | undefined)[]
    for (const key of path) {
      const next: Node | null | undefined = values
        .map((value) => this.#resolve(value))
        .map((value) => {
          if (value?.type === "ArrayExpression") return value.elements[key as number] as Expression | null
          return value?.type === "ObjectExpression"
            ? value.properties.findLast((each) => keyOf(each) === key)
            : undefined
        })
        .find(Boolean)
      if (!next) break
      found = next
      values = [next.type === "ObjectProperty" ? (next.value as Expression) : (next as Expression)]
    }
    return found
  }

  #resolve(node: Expression | null | undefined): Expression | null | undefined {
    const named = node?.type === "Identifier" ? this.#constants.get(node.name) : node
    return named?.type === "TSAsExpression" || named?.type === "TSSatisfiesExpression"
      ? named.expression
      : named
  }

  /** The first string or key under `scope` that spells `value`. */
  #mention(scope: Node, value: unknown): Node | undefined {
    if (typeof value !== "string") return undefined
    for (const node of nodesIn(scope)) {
      if (
        node.type === "StringLiteral"
          ? node.value === value
          : node.type === "ObjectProperty" && keyOf(node) === value
      )
        return node
    }
    return undefined
  }

  #agentOf(node: Node): string | undefined {
    const keys: (string | undefined)[] = []
    for (let at: Node | undefined = node; at; at = this.#parents.get(at)) {
      if (at.type === "ObjectProperty") keys.unshift(keyOf(at))
    }
    return keys[0] === "agents" ? keys[1] : undefined
  }
}
