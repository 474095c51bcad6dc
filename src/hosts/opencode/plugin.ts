// The plugin, which runs in opencode's own process. opencode waits for each hook, and a call does not run if one throws.

import { basename, resolve } from "node:path"
import { quote } from "../../runtime/text.js"
import {
  type BuiltIn,
  grantedBuiltIns,
  hostArguments,
  type Translation,
  translate,
} from "../coding/built-ins.js"
import { type Attempt, Gate } from "../coding/gate.js"
import { Search } from "../coding/searches.js"
import type { Config } from "./config.js"
import { withoutExcepted } from "./listings.js"
import { ASKING_COMMAND, asks, configure, type Rule, rulesFor } from "./permissions.js"
import { type Client, type Session, Sessions } from "./sessions.js"
import { APPROVES_ALL, builtInsAt, mcpNames, permissionOf, spell, UNGOVERNED } from "./tools.js"

type Args = Record<string, unknown>

interface Call {
  readonly tool: string
  readonly sessionID: string
  readonly callID: string
}

interface Message {
  readonly agent: string
  tools?: Readonly<Record<string, boolean>>
}

interface Part {
  readonly type: string
  readonly synthetic?: boolean
  readonly callID?: string
  readonly state?: { input?: Args; readonly metadata?: { truncated?: boolean; outputPath?: string } }
}

interface Event {
  readonly type: string
  readonly properties: { id: string; permission: string; always: string[]; requestID: string; reply: string }
}

/** `folder` holds the hook's data. Gives opencode's hooks. */
export function plugin(folder: string, { client, directory }: { client: Client; directory: string }): object {
  const gate = new Gate(folder)
  const names = mcpNames(gate.policy.catalog)
  const builtIns = builtInsAt(directory)
  const sessions = new Sessions(gate, client)
  let config: Config | undefined
  const admitted = new WeakMap<Args, Attempt>()
  /** By call: the command that the model wrote, where another ran. */
  const commands = new Map<string, unknown>()
  /** The sessions whose prompt names an agent. opencode then starts any subagent unasked. */
  const mentioning = new Set<string>()
  const prompts = new Map<string, readonly Rule[]>()
  const alwaysAllowed: Rule[] = []
  /** The files in which opencode has saved long outputs, under names that nobody can guess. */
  const outputs = new Set<unknown>()

  /** The registered tool of this name, unless a server that the policy does not know could answer to it too. */
  function mcpTool(name: string): string | undefined {
    const isRival = ([server, { enabled }]: [string, { enabled?: boolean }]): boolean =>
      enabled !== false &&
      name.startsWith(spell(server, "")) &&
      !names.tools.some((tool) => tool.server === server)
    return Object.entries(config?.mcp ?? {}).some(isRival) ? undefined : names.find(name)?.id
  }

  function isShown(name: string, { holders }: Session): boolean {
    const id = mcpTool(name)
    return holders
      .map((holder) => gate.grantOf(holder))
      .every((grant) => (id ? grant.can(id) : grantedBuiltIns(builtIns, grant).includes(name)))
  }

  function canAsk(tool: string, { id, agent, permission = [] }: Session): boolean {
    if (process.argv.some((arg) => APPROVES_ALL.test(arg)) || (tool === "task" && mentioning.has(id)))
      return false
    const name = permissionOf(tool)
    return asks(name, rulesFor(config ?? {}, agent, name, [...permission, ...alwaysAllowed]))
  }

  async function translated({ tool, sessionID }: Call, args: Args): Promise<Translation> {
    const id = mcpTool(tool)
    if (id) return { calls: [{ tool: id, input: args }] }
    const translation = translate(builtIns, tool, args)
    // Any session can be resumed, also one that nothing holds.
    if (
      tool === "task" &&
      args.task_id &&
      (await sessions.info(String(args.task_id)))?.parentID !== sessionID
    )
      return {
        ...translation,
        refusal: `${quote(args.task_id)} is no task of this session. Leave task_id out.`,
      }
    return translation
  }

  return {
    async config(given: Config) {
      configure(given, gate, names)
      config = given
    },

    async event({ event: { type, properties } }: { event: Event }) {
      if (type === "permission.asked") {
        const { id, permission, always } = properties
        prompts.set(
          id,
          always.map((pattern) => ({ permission, pattern, action: "allow" })),
        )
      } else if (type === "permission.replied") {
        if (properties.reply === "always") alwaysAllowed.push(...(prompts.get(properties.requestID) ?? []))
        prompts.delete(properties.requestID)
      }
    },

    async "chat.message"({ sessionID }: Call, { parts }: { parts: Part[] }) {
      const { parentID, holders } = await sessions.get(sessionID)
      // A parent's model wrote this prompt, and opencode has attached each file that it names with "@".
      if (parentID && holders.length > 0 && !gate.observes) parts.splice(1)
      if (parts.some(({ type }) => type === "agent")) mentioning.add(sessionID)
      else mentioning.delete(sessionID)
    },

    async "chat.params"({ sessionID, agent, message }: Call & { agent: string; message: Message }) {
      // A request for a title or a summary has no tools.
      if (agent !== message.agent) return
      sessions.running.set(sessionID, agent)
      const session = await sessions.get(sessionID)
      if (gate.observes || session.holders.length === 0) return
      // opencode leaves out each tool that is false here. Unlike a permission, this tells edit from write, and leaves the
      // user's rules alone. Nothing lists the names that it will ask for.
      message.tools = new Proxy(message.tools ?? {}, {
        get: (own, name) =>
          typeof name !== "string" || UNGOVERNED.includes(name) || isShown(name, session)
            ? Reflect.get(own, name)
            : false,
      })
    },

    async "tool.execute.before"(call: Call, { args }: { args: Args }) {
      const { tool } = call
      if (UNGOVERNED.includes(tool)) return
      const session = await sessions.get(call.sessionID)
      const [agent, ...alsoBoundBy] = session.holders
      if (agent === undefined) return
      const isFollowUp = outputs.has(tool === "read" ? args.filePath : tool === "grep" && args.path)
      // It would search the outputs of other sessions too.
      if (isFollowUp && tool === "grep") args.include = basename(String(args.path))
      const attempt: Attempt = {
        ...(await translated(call, args)),
        session: session.root,
        agent,
        alsoBoundBy,
        cwd: directory,
        canAsk: canAsk(tool, session),
        onOwnHost: tool !== "grep",
        negates: true,
        isFollowUp,
      }
      const { verdict, reason, changes } = await gate.admit(attempt)
      if (verdict === "deny") throw new Error(reason)
      admitted.set(args, attempt)
      if (gate.observes) return

      if (tool !== "bash")
        Object.assign(args, mcpTool(tool) ? changes : hostArguments(builtIns[tool] as BuiltIn, changes ?? {}))
      else if (changes || verdict === "confirm") {
        commands.set(call.callID, args.command)
        // Nothing after exec runs. The command stands there so that opencode applies the user's own rules to it.
        const lines = [
          verdict === "confirm" && ASKING_COMMAND,
          changes && `exec ${changes.command}`,
          args.command,
        ]
        args.command = lines.filter(Boolean).join("\n")
      }
      // A later plugin must not change what was judged.
      const isRestricted = (name: string): boolean =>
        attempt.calls.some((each) => gate.grantOf(name).restrictionsOn(each.tool).length > 0)
      if (session.holders.some(isRestricted)) deepFreeze(args)
    },

    async "tool.execute.after"(
      { tool, args }: Call & { args: Args },
      result: { output: string; metadata?: { exit?: number | null } } | undefined,
    ) {
      const attempt = admitted.get(args)
      if (!attempt || !result) return
      if (attempt.calls[0]?.tool === "Glob" && !gate.observes) {
        const grants = [attempt.agent, ...(attempt.alsoBoundBy ?? [])].map((name) => gate.grantOf(name))
        const listed = tool === "read" ? resolve(directory, String(args.filePath)) : undefined
        const search = Search.of(grants, "Glob", {}, gate.root)
        if (search) result.output = withoutExcepted(result.output, listed, search.allows("path"))
      }
      await gate.settle(attempt, tool !== "bash" || result.metadata?.exit === 0)
    },

    async "experimental.chat.messages.transform"(
      _: unknown,
      { messages }: { messages: { parts: Part[] }[] },
    ) {
      for (const { callID = "", state } of messages.flatMap(({ parts }) => parts)) {
        // A server can give any metadata, but opencode sets `truncated` over it, and with that the path.
        if (state?.metadata?.truncated && state.metadata.outputPath) outputs.add(state.metadata.outputPath)
        // A model that saw the changed command would copy it.
        if (state?.input?.command && commands.has(callID))
          state.input = { ...state.input, command: commands.get(callID) }
      }
    },
  }
}

function deepFreeze(value: unknown): void {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze)
}
