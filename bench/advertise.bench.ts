// Filtering a request, against the JSON.stringify that every client then does and a bare filter by name.

import assert from "node:assert/strict"
import { advertiser, grantedTo, rewrite } from "toolcrib/advertise"
import { fromJson } from "./inputs.js"
import { duration, ratio, table, timeCalls } from "./measure.js"
import { offeredTools } from "./offered-tools.js"

const messages = [{ role: "user", content: "Go." }]
const namesIn = (request: object): string[] => JSON.stringify(request).match(/tool_\d+/g) ?? []
const rows: Record<string, string | number>[] = []

for (const count of [30, 1000, 10_000]) {
  const { offered, agents, held, expected } = offeredTools(count)
  const advertise = advertiser(agents, [
    grantedTo(agents.half),
    rewrite(expected[0] as "tool", { description: "New." }),
  ])
  const as = (field: string) => offered.map(({ schema, ...tool }) => ({ ...tool, [field]: schema }))
  const requests = {
    openaiChat: { messages, tools: as("parameters").map((tool) => ({ type: "function", function: tool })) },
    openaiResponses: {
      input: messages,
      tools: as("parameters").map((tool) => ({ type: "function", ...tool })),
    },
    anthropic: { messages, tools: as("input_schema") },
    gemini: { contents: "Go.", config: { tools: [{ functionDeclarations: as("parametersJsonSchema") }] } },
  }
  // Built with spreads, each tool would have a hidden class of its own, which slows every read of a field.
  for (const [format, request] of Object.entries(fromJson(requests))) {
    const filter = (): object => advertise[format as keyof typeof requests](request)
    const bare = (): object => offered.filter(({ name }) => held.has(name))
    assert.deepEqual(namesIn(filter()), namesIn(bare()))
    const times = timeCalls({ filter, bare, stringify: () => JSON.stringify(request) })
    rows.push({
      tools: count,
      format,
      toolcrib: duration(times.filter),
      "JSON.stringify": duration(times.stringify),
      "toolcrib / stringify": ratio(times.filter, times.stringify),
      "bare filter": duration(times.bare),
    })
  }
}
table("Advertising half of a request's tools, and rewriting one", rows)
