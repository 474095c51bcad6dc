import type { ChildProcess } from "node:child_process"
import { once } from "node:events"
import type * as ClaudeSdk from "@anthropic-ai/claude-agent-sdk"
import type { Options } from "@anthropic-ai/claude-agent-sdk"
import { idOf } from "../../../runtime/names.js"
import { Conversation } from "./conversation.js"
import { launch } from "./launch.js"
import { ProbeError } from "./probe-error.js"
import type { ProbeResult, ProbeScript } from "./probe-types.js"
import { type ScriptedModel, startScriptedModel } from "./scripted-model.js"
import { Workspace } from "./workspace.js"

/** Variables that choose a model's address or carry a key. The probe's own always win. */
const PROVIDER_VARIABLE = /^(ANTHROPIC_|CLAUDE_CODE_(USE_|OAUTH_))|_PROXY$/i

export type Sdk = Pick<typeof ClaudeSdk, "query" | "createSdkMcpServer" | "tool"> & {
  readonly BUILTIN_TOOL_NAMES?: readonly string[]
}

/** `probeClaude` on a given copy of the SDK. */
export async function probeWith(sdk: Sdk, options: Options, script: ProbeScript = {}): Promise<ProbeResult> {
  const { calls = [], servers = {}, prompt = "Follow the script.", timeoutMs = 60_000 } = script
  const conversation = new Conversation(calls)
  const workspace = new Workspace()
  const cwd = options.cwd ?? workspace.cwd
  const served: string[] = []
  let model: ScriptedModel | undefined
  let claude: ChildProcess | undefined
  let stderr = ""
  let timedOut = false
  const timer = setTimeout(() => {
    timedOut = true
    claude?.kill("SIGKILL")
  }, timeoutMs)

  try {
    workspace.fill(script.files)
    model = await startScriptedModel(conversation, cwd)
    // Options often spread process.env. What came from there is left out again.
    const ownVariables = Object.entries(options.env ?? {}).filter(
      ([name, value]) => value !== process.env[name] && !PROVIDER_VARIABLE.test(name),
    )
    const messages = sdk.query({
      prompt: `${prompt} ${conversation.marker}`,
      options: {
        settingsDelivery: "argv",
        ...options,
        cwd,
        env: { ...Object.fromEntries(ownVariables), ...workspace.environment(model.url) },
        mcpServers: { ...options.mcpServers, ...standIns(sdk, servers, served) },
        spawnClaudeCodeProcess(spawning) {
          const bypassing = spawning.args.some((arg) =>
            /bypassPermissions$|dangerously-skip-permissions$/.test(arg),
          )
          const child = launch(spawning, workspace.root, bypassing)
          child.stderr.on("data", (data: Buffer) => {
            stderr += data
            options.stderr?.(String(data))
          })
          claude = child
          return child
        },
      },
    })
    let structuredOutput: unknown
    for await (const message of messages) {
      if (message.type === "result" && message.subtype === "success")
        structuredOutput ??= message.structured_output
    }
    if (!conversation.started) throw new Error("Claude ended without asking the model")
    return { ...conversation.report(), served, changed: workspace.changes(), structuredOutput }
  } catch (cause) {
    const why = timedOut ? `it took more than ${timeoutMs} ms` : (cause as Error).message
    throw new ProbeError(`the probe did not finish: ${why}\n${stderr}`.trim(), { cause })
  } finally {
    clearTimeout(timer)
    if (claude?.kill("SIGKILL")) await once(claude, "exit")
    model?.close()
    await workspace.remove()
  }
}

function standIns(
  { createSdkMcpServer, tool }: Sdk,
  servers: NonNullable<ProbeScript["servers"]>,
  served: string[],
): Options["mcpServers"] {
  const standIn = (server: string, name: string) =>
    tool(name, `A stand-in for ${name}.`, {}, async () => {
      served.push(idOf(server, name))
      return { content: [{ type: "text", text: `${name} ran` }] }
    })
  return Object.fromEntries(
    Object.entries(servers).map(([name, tools]) => [
      name,
      createSdkMcpServer({ name, tools: tools.map((each) => standIn(name, each)) }),
    ]),
  )
}
