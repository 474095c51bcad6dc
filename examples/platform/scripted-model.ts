import { MockLanguageModelV4 } from "ai/test"

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
}

/** Takes each line of a message, such as `getOrder {"orderId": "A1"}`, for a call, and then repeats the results. */
export function scriptedModel(): MockLanguageModelV4 {
  return new MockLanguageModelV4({
    doGenerate: async ({ prompt }) => {
      const last = prompt.at(-1)
      const said =
        last?.role === "user" ? last.content.map((part) => ("text" in part ? part.text : "")).join("\n") : ""
      const calls = [...said.matchAll(/^(\S+) (\{.*)$/gm)].map(([, toolName = "", input = ""]) => ({
        type: "tool-call" as const,
        toolCallId: crypto.randomUUID(),
        toolName,
        input,
      }))
      const results =
        last?.role === "tool" ? last.content.flatMap((part) => ("output" in part ? [part.output] : [])) : []
      const text = results
        .map((output) => JSON.stringify("value" in output ? output.value : output.type))
        .join("\n")
      return {
        content: calls.length > 0 ? calls : [{ type: "text", text }],
        finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop", raw: undefined },
        usage,
        warnings: [],
      }
    },
  })
}
