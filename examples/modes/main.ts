// npm run example:modes: one hand-written tool loop in plan mode and in act mode, over local tools and an MCP
// server. The model is scripted, so it needs no key.

import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import Anthropic from "@anthropic-ai/sdk"
import { advertiser, grantedTo, rewrite } from "toolcrib/advertise"
import { guard } from "toolcrib/runtime"
import { modes } from "./policy.js"
import { scriptedModel } from "./scripted-model.js"
import { connectMemory, draftTools, serverTools } from "./toolbox.js"

interface Run {
  readonly mode: keyof typeof modes
}

const advertise = advertiser(modes, [
  grantedTo((run: Run) => modes[run.mode]),
  rewrite("read_draft", ({ description }, run: Run) => ({
    description: `${description} You are in ${run.mode} mode.`,
  })),
])

const folder = mkdtempSync(join(tmpdir(), "toolcrib-modes-"))
const memory = await connectMemory(join(folder, "memory.jsonl"))
const drafts = new Map<unknown, unknown>([["release-notes", "To do."]])
const toolbox = [...draftTools(drafts), ...(await serverTools("memory", memory))]
const model = await scriptedModel()
const anthropic = new Anthropic({ baseURL: model.baseURL, apiKey: "unused", authToken: null })

async function converse(run: Run): Promise<void> {
  const messages: Anthropic.MessageParam[] = [{ role: "user", content: "Prepare the release." }]
  const tools = toolbox.map(({ definition }) => definition)
  for (;;) {
    const request = advertise.anthropic({ model: "scripted", max_tokens: 1024, messages, tools }, run)
    if (messages.length === 1) console.log(`  shown    ${request.tools.map(({ name }) => name).join(", ")}`)
    const { content } = await anthropic.messages.create(request)
    const results: Anthropic.ToolResultBlockParam[] = []
    for (const block of content) if (block.type === "tool_use") results.push(await execute(block, run))
    if (results.length === 0) return
    messages.push({ role: "assistant", content }, { role: "user", content: results })
  }
}

// A model can call a tool that it was not shown, so the loop asks before each call.
async function execute(
  { id, name, input }: Anthropic.ToolUseBlock,
  run: Run,
): Promise<Anthropic.ToolResultBlockParam> {
  const { verdict, reason, input: judged = input } = await guard(modes[run.mode]).admit({ tool: name, input })
  const tool = toolbox.find(({ definition }) => definition.name === name)
  if (verdict !== "allow" || !tool) {
    console.log(`  refused  ${reason}`)
    return { type: "tool_result", tool_use_id: id, is_error: true, content: reason }
  }
  console.log(`  ran      ${name}`)
  return {
    type: "tool_result",
    tool_use_id: id,
    content: JSON.stringify(await tool.run(judged as Record<string, unknown>)),
  }
}

try {
  for (const mode of ["plan", "act"] as const) {
    console.log(`${mode} mode`)
    await converse({ mode })
    const { structuredContent } = await memory.callTool({ name: "read_graph", arguments: {} })
    console.log(`  drafts   ${JSON.stringify(Object.fromEntries(drafts))}`)
    console.log(`  memory   ${JSON.stringify(structuredContent)}\n`)
  }
} finally {
  model.close()
  await memory.close()
  rmSync(folder, { recursive: true })
}
