import { random } from "./measure.js"

const WORDS = [
  "get",
  "list",
  "create",
  "update",
  "delete",
  "search",
  "issue",
  "file",
  "branch",
  "comment",
  "page",
  "user",
]

/** Server names and their tools, `count` tools in all, at most 50 to a server. */
export function randomServers(count: number): Record<string, string[]> {
  const word = (): string => WORDS[random(WORDS.length)] as string
  const servers = Math.max(3, Math.ceil(count / 50))
  return Object.fromEntries(
    Array.from({ length: servers }, (_, server) => [
      `${word()}${server}`,
      Array.from({ length: count / servers }, (_, tool) => `${word()}_${word()}_${tool}`),
    ]),
  )
}

export function idsOf(servers: Record<string, string[]>): string[] {
  return Object.entries(servers).flatMap(([server, tools]) => tools.map((tool) => `${server}.${tool}`))
}

/** A value as it would come out of a database or a request. */
export function fromJson<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value))
}
