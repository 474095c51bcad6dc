import { detached } from "../rows.js"

/** A list of a suggestion grows to no more names than these, each of bounded length. */
export const MOST_NODES = 2000
export const LONGEST_PART = 255

/** The names of a path, or the words of a command. With `isOpen` it stands for all that starts so. */
export interface Prefix {
  readonly parts: readonly string[]
  readonly isOpen: boolean
}

export interface Node {
  readonly children: Map<string, Node>
  isEntry: boolean
  isOpen: boolean
}

/** Are there so many ways on from one place that one open entry should stand for them all? */
export type Crowding = (children: ReadonlyMap<string, Node>) => boolean

const newNode = (): Node => ({ children: new Map(), isEntry: false, isOpen: false })

/** A set of prefixes that merges those which crowd one place. */
export class PrefixTree {
  readonly #root = newNode()
  #size = 0

  constructor(private readonly isCrowded: Crowding) {}

  covers({ parts, isOpen }: Prefix): boolean {
    let node: Node | undefined = this.#root
    for (let at = 0; node && !node.isOpen && at < parts.length; at++)
      node = node.children.get(parts[at] as string)
    return node !== undefined && (node.isOpen || (node.isEntry && !isOpen))
  }

  /** No entry becomes shorter than `floor` parts. Gives `false` if the tree is full. */
  add(prefix: Prefix, floor: number): boolean {
    if (this.covers(prefix)) return true
    const { parts, isOpen } = prefix
    if (this.#size + parts.length > MOST_NODES) return false
    const path = [this.#root]
    let node = this.#root
    for (const part of parts) {
      const child = node.children.get(part) ?? newNode()
      if (!node.children.has(part)) {
        node.children.set(detached(part), child)
        this.#size++
      }
      path.push(child)
      node = child
    }
    node.isEntry = true
    if (isOpen) this.#open(node)
    for (let depth = parts.length - 1; depth >= floor; depth--) {
      const above = path[depth] as Node
      if (this.isCrowded(above.children)) this.#open(above)
    }
    return true
  }

  *entries(node: Node = this.#root, parts: readonly string[] = []): Iterable<Prefix> {
    if (node.isEntry) yield { parts, isOpen: node.isOpen }
    for (const [part, child] of node.children) yield* this.entries(child, [...parts, part])
  }

  #open(node: Node): void {
    const below = [...node.children.values()]
    for (const each of below) below.push(...each.children.values())
    this.#size -= below.length
    node.children.clear()
    node.isEntry = node.isOpen = true
  }
}
