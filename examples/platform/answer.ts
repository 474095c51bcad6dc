import { query } from "@anthropic-ai/claude-agent-sdk"
import type { Grant } from "toolcrib"
import { claudeOptions } from "toolcrib/claude"
import { probeClaude } from "toolcrib/testing"
import { github } from "./policy.js"

/** Runs one message on the real SDK. Unless MODEL names a real one, the model is a script that tries every tool. */
export async function answer(session: Grant, prompt: string): Promise<object> {
  const options = claudeOptions(session, { model: process.env.MODEL })
  if (process.env.MODEL) {
    for await (const message of query({ prompt, options })) if (message.type === "result") return message
    throw new Error("Claude ended without a result")
  }
  const names = Object.keys(github.tools)
  const { shown, served, changed } = await probeClaude(options, {
    prompt,
    servers: { github: names },
    calls: [
      { tool: "Write", input: { file_path: "note.txt", content: "A note." } },
      { tool: "Bash", input: { command: "touch shell.txt" } },
      ...names.map((name) => ({ tool: `mcp__github__${name}` })),
    ],
  })
  return { shown, served, wrote: Object.keys(changed) }
}
