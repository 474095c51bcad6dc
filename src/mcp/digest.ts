import { createHash } from "node:crypto"
import { isRecord } from "../runtime/lists.js"
import type { Definition } from "./tool-list.js"
import { rounded } from "./transport/json-text.js"

/** A digest has one piece for each, so that a report can say which changed without the old definition. */
const PARTS = ["description", "schema", "hints"] as const
const UNORDERED = new Set(["required", "enum", "type"])

export type Part = (typeof PARTS)[number]

/** The same in both protocol generations, and whatever the order of keys. */
export function digestOf({ title, description, inputSchema, outputSchema, annotations }: Definition): string {
  const output = canonical(unwrapped(outputSchema)).replaceAll('"#/properties/result', '"#')
  const { title: label, ...hints } = isRecord(annotations) ? annotations : {}
  // Every host reads these two as false when they are left out.
  const claims = { readOnlyHint: false, idempotentHint: false, ...hints }
  return [canonical([title, label, description ?? ""]), canonical(inputSchema) + output, canonical(claims)]
    .map((text) => createHash("sha256").update(text).digest("base64url").slice(0, 22))
    .join(".")
}

export function changedParts(before: string | undefined, after: string | undefined): readonly Part[] {
  return PARTS.filter((_, at) => before?.split(".")[at] !== after?.split(".")[at])
}

function canonical(part: unknown, key = ""): string {
  const value = rounded(part)
  if (Array.isArray(value)) {
    const items = value.map((item) => canonical(item))
    return `[${UNORDERED.has(key) ? items.sort() : items}]`
  }
  if (!isRecord(value)) return JSON.stringify(value ?? null)
  const names = Object.keys(value).sort()
  return `{${names.map((name) => `${JSON.stringify(name)}:${canonical(value[name], name)}`)}}`
}

/** Before protocol 2026-07-28 an output is an object, so the server SDK (2.6) puts any other under `result`. */
function unwrapped(schema: unknown): unknown {
  if (!isRecord(schema) || !isRecord(schema.properties)) return schema
  const { result } = schema.properties
  if (!isRecord(result) || result.type === "object") return schema
  const dialect = result.$schema !== undefined && { $schema: result.$schema }
  const wrapper = { ...dialect, type: "object", properties: { result }, required: ["result"] }
  return canonical(wrapper) === canonical(schema) ? result : schema
}
