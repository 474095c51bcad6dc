import type { RegistryIndex } from "../registry/registry-data.js"
import { isRole, type Role, roleOf } from "../registry/role.js"
import { sorted } from "../runtime/lists.js"
import { inside, type Place, Problems } from "../runtime/problems.js"

/** Reads the kinds of value that a policy is made of. A wrong one is reported and read as empty. */
export class Reading extends Problems {
  constructor(
    readonly index: RegistryIndex,
    readonly agentNames: ReadonlySet<string>,
  ) {
    super()
  }

  role(place: Place, value: unknown): Role {
    if (!isRole(value)) {
      this.expected(place, "a role, as from tools.role([...]),", value)
      return roleOf([])
    }
    for (const id of value.tools) this.index.check(this, place, id)
    return value
  }

  tools(place: Place, value: unknown): readonly string[] {
    const ids = this.strings(place, value)
    for (const [at, id] of ids.entries()) this.index.check(this, inside(place, at), id)
    return sorted(ids)
  }

  agents(place: Place, value: unknown): readonly string[] {
    const names = this.strings(place, value)
    for (const [at, name] of names.entries()) {
      if (!this.agentNames.has(name)) this.unknown(inside(place, at), "agent", name, this.agentNames)
    }
    return sorted(names.filter((name) => this.agentNames.has(name)))
  }

  /** Each string in its standard forms, so that two ways to write one thing compile alike. */
  each(
    place: Place,
    value: unknown,
    expected: string,
    standard: (text: string) => readonly string[] | false,
  ): readonly string[] {
    return sorted(
      this.strings(place, value).flatMap((text) => {
        const forms = standard(text)
        if (!forms) this.expected(place, expected, text)
        return forms || []
      }),
    )
  }

  text(place: Place, value: unknown): string {
    if (typeof value === "string" && value !== "") return value
    this.expected(place, "some text", value)
    return ""
  }

  flag(place: Place, value: unknown): boolean {
    if (typeof value !== "boolean") this.expected(place, "true or false", value)
    return value === true
  }

  list<Item>(place: Place, value: unknown, read: (item: unknown, at: number) => Item): readonly Item[] {
    if (Array.isArray(value)) return Object.freeze(Array.from(value, read))
    this.expected(place, "a list", value)
    return []
  }

  /** A frozen copy of an object, each field through its reader. Any other key is reported. */
  shape<Shape>(
    place: Place,
    value: unknown,
    readers: Readers<Shape>,
    required: readonly string[] = [],
  ): Shape {
    const fields = this.fields(place, value, Object.keys(readers))
    const read = Object.entries<Reader<unknown>>(readers)
      .filter(([key]) => fields[key] !== undefined || required.includes(key))
      .map(([key, reader]) => [key, reader.call(this, inside(place, key), fields[key])])
    return Object.freeze(Object.fromEntries(read))
  }
}

type Reader<Value> = (this: Reading, place: Place, value: unknown) => Value
type Readers<Shape> = { readonly [Key in keyof Shape]-?: Reader<Shape[Key]> }
