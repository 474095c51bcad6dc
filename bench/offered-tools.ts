import { definePolicy, registry, toolset } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { random, sample } from "./measure.js"

const WORDS = "file path query list search create issue branch user page text result owner limit".split(" ")

const sentence = (words: number): string =>
  `${Array.from({ length: words }, () => WORDS[random(WORDS.length)]).join(" ")}.`

/** `count` tools of about 500 bytes each, and an agent that holds half of them. */
export function offeredTools(count: number) {
  const offered = Array.from({ length: count }, (_, at) => {
    const required = sample(WORDS, 2 + random(4))
    const properties = Object.fromEntries(
      required.map((name) => [name, { type: "string" as const, description: sentence(6) }]),
    )
    return {
      name: `tool_${at}`,
      description: sentence(10 + random(20)),
      schema: { type: "object" as const, properties, required },
    }
  })
  // The names are made at run time, so tsc cannot check them.
  const names = offered.map(({ name }) => name) as "tool"[]
  const held = new Set<string>(sample(names, count / 2))
  const tools = registry([toolset(names)])
  const agents = compilePolicy(
    definePolicy({
      registry: tools,
      agents: { half: { role: tools.role(names.filter((name) => held.has(name))) } },
    }),
  )
  return { offered, agents, held, expected: names.filter((name) => held.has(name)) }
}
