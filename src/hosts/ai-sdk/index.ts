import type { InferToolOutput, Tool, ToolSet } from "ai"
// As a whole, so that a version which lacks an export still loads, and can be refused by name.
import * as ai from "ai"
import manifest from "ai/package.json" with { type: "json" }
import { type Edit, editInside, fieldsOf, textOf, undated } from "../../advertise/edits.js"
import { hostedMcp } from "../../advertise/openai-responses.js"
import type { UnknownKeys } from "../../advertise/registered.js"
import type { Selection } from "../../advertise/selection.js"
import type { Schema } from "../../advertise/steps.js"
import type { GrantTypes } from "../../runtime/grant.js"
import type { ApprovalRequest, GrantSource, Guard } from "../../runtime/guard-types.js"
import { isRecord } from "../../runtime/lists.js"
import { Adapter } from "../frameworks/adapter.js"
import type { AdapterOptions, Checked } from "../frameworks/adapter-types.js"
import { checkNames, type GivenTool, givenTools, refuseWrongKeys } from "../frameworks/given-tools.js"
import { guardedTool } from "./guarded-tool.js"
import { absentTool, toolSets } from "./refused-by-sdk.js"
import { keepCaller } from "./tool-caller.js"

export type { ApprovalRequest, GrantSource } from "../../runtime/guard-types.js"
export type { AdapterOptions } from "../frameworks/adapter-types.js"
export { RefusedCallError } from "../frameworks/refused-call.js"

export { type GuardCallbacks, guardCallbacks } from "./refused-by-sdk.js"

const HOSTED_MCP = "openai.mcp"
const MCP_KEYS = { label: "serverLabel", allowed: "allowedTools", names: "toolNames" }

type Servers = Readonly<Record<string, ToolSet | null>>

// In ai 7 a hosted MCP server has the type of any provider-run tool. In ai 6 only its output tells it apart.
type MayBeHosted<Given> = Given extends { readonly type: "provider" }
  ? true
  : Given extends Tool
    ? "serverLabel" extends keyof Required<InferToolOutput<Given>>
      ? string extends keyof InferToolOutput<Given>
        ? false
        : [InferToolOutput<Given>] extends [never]
          ? false
          : true
      : false
    : false

// The key of a hosted MCP server is no tool's name.
type HostedKey<Tools> = {
  [Name in keyof Tools]: MayBeHosted<Tools[Name]> extends true ? Name : never
}[keyof Tools]

/** A name of more than 64 characters is shortened, in a way that tsc cannot follow. */
type Shortened<Name, Rest = Name, Counted extends 0[] = []> = Counted["length"] extends 65
  ? `mcp__${string}`
  : Rest extends `${infer _First}${infer Others}`
    ? Shortened<Name, Others, [...Counted, 0]>
    : Name

type Spelled<From extends Servers> = {
  [Server in keyof From & string]: (
    tools: {
      [Name in keyof NonNullable<From[Server]> & string as Shortened<`mcp__${Server}__${Name}`>]: NonNullable<
        From[Server]
      >[Name]
    },
  ) => void
}[keyof From & string] extends (tools: infer All) => void
  ? All
  : unknown

/**
 * Tools for `generateText`, `streamText` or an agent of the AI SDK, held to a grant. Pass the result as it is:
 * it lists the granted tools each time it is read, which a copy does not.
 *
 * @example
 * ```ts
 * import { generateText, tool } from "ai"
 * import { aiSdkTools } from "toolcrib/ai-sdk"
 * import { z } from "zod"
 * import { agents } from "./generated/agents.js"
 *
 * const Glob = tool({ inputSchema: z.object({ pattern: z.string() }), execute: () => ["README.md"] })
 * const tools = aiSdkTools(agents.reviewer, { tools: { Glob } })
 * await generateText({ model: "openai/gpt-5", prompt: "Which files are there?", tools })
 * ```
 */
export function aiSdkTools<
  Id extends string,
  Tools extends ToolSet = Record<never, never>,
  From extends Servers = Record<never, never>,
  Types extends GrantTypes = GrantTypes,
  Other extends string = never,
>(
  this: Checked<Id, UnknownKeys<Tools, Id | HostedKey<Tools>>, From, Other>,
  grant: GrantSource<Id, Types> | Guard<Id, Types>,
  options: AdapterOptions<NoInfer<Id>, NoInfer<ApprovalRequest<Id, Types>>, Other> & {
    readonly tools?: Tools
    /** Each server's tools, by the server's name in the registry. */
    readonly servers?: From
  },
): Tools & Spelled<From> {
  const adapter = new Adapter("The AI SDK", grant, options)
  if (!/^[67]\./.test(manifest.version))
    throw adapter.unenforceable("ai", `version ${manifest.version} is installed. Install ai 6 or 7.`)
  const given = givenTools<Tool>(options, { tools: "record", servers: "record" }, adapter.directory)
  checkNames(given.map(({ spelling }) => spelling))
  // Only a provider's tool has a name of its own, in an id like `anthropic.web_search_20250305`.
  refuseWrongKeys(given, adapter.directory, ({ tool }) =>
    tool.type === "provider" && tool.id !== HOSTED_MCP
      ? adapter.directory.find(undated(tool.id.slice(tool.id.indexOf(".") + 1)))
      : undefined,
  )
  const entries = given.map((entry) => {
    const isShown = (): boolean => view().has(entry.spelling)
    const guarded = guardedTool(entry, adapter, isShown)
    const hold = (tool: Tool): Tool => {
      const bound = { ...entry, tool }
      // If a step drops what binding made of the tool, the unbound one stands in, which can call nothing.
      return adapter.select(definer(bound, guardedTool(bound, adapter, isShown), adapter, isShown)) ?? guarded
    }
    const finish = (copy: Tool | undefined) => copy && keepCaller(entry.tool, copy, adapter, hold)
    const define = definer(entry, guarded, adapter, isShown)
    return { name: entry.spelling, guarded: finish(guarded) as Tool, finish, define }
  })
  const view: () => ReadonlyMap<string, Tool> = adapter.view((selection) => {
    const edits = entries.map(({ name, guarded, define, finish }) => {
      const edit = selection.withDependencies(guarded, () => define(selection))
      return () => [name, finish(edit()) as Tool] as const
    })
    return () => new Map(edits.map((edit) => edit()).filter(([, tool]) => tool))
  })

  // ai 7.1 lists the set's entries at each step, and looks a called tool up by name. So a hidden tool is left
  // out of the list but is still found, to refuse its call. Were it gone, an approval that is pending would
  // end the run with MissingToolResultsError. `activeTools` would not do: `prepareStep` can widen it.
  let shown = view()
  const all = Object.fromEntries(entries.map(({ name, guarded }) => [name, guarded]))
  const absent = (name: string | symbol): Tool | undefined =>
    typeof name === "string" && name.startsWith("mcp__") && adapter.directory.catalog.openSourceOf(name)
      ? absentTool(name, adapter)
      : undefined
  const set = new Proxy(all, {
    ownKeys: () => {
      shown = view()
      return [...shown.keys()]
    },
    get: (_, name: string) => shown.get(name) ?? all[name] ?? absent(name),
    getOwnPropertyDescriptor: (_, name) =>
      Reflect.getOwnPropertyDescriptor(all, name) ?? (absent(name) && { configurable: true }),
    set: () => false,
    defineProperty: () => false,
  })
  toolSets.set(set, { adapter, ids: new Map(given.map(({ spelling, id }) => [spelling, id])) })
  // The names are those given, or their spellings, and a guarded tool has its original's types.
  return set as Tools & Spelled<From>
}

/** Gives what defines the tool in each selection. */
function definer(
  given: GivenTool<Tool>,
  guarded: Tool,
  adapter: Adapter,
  isShown: () => boolean,
): (selection: Selection) => Edit<Tool> {
  const { tool, server, name } = given
  if (tool.type === "provider") {
    if (tool.id === HOSTED_MCP)
      return (selection) =>
        editInside(tool, "args", hostedMcp(tool.args, selection, false, MCP_KEYS)) as Edit<Tool>
    const inContainer = textOf(fieldsOf(tool.args.environment).type).startsWith("container")
    // ai 6 does not say who runs a provider's tool, so only an `execute` shows that the application does.
    const { isProviderExecuted, execute } = tool as Tool
    const providerRun = (isProviderExecuted ?? !execute) || inContainer
    return (selection) => selection.builtIn(guarded, name, providerRun, server)
  }
  // Only a step reads the JSON Schema, which is slow to derive. One that is a promise is not waited for.
  const derived = adapter.hasSteps ? ai.asSchema(tool.inputSchema).jsonSchema : undefined
  const schema = isRecord(derived) ? (derived as Schema) : undefined
  const { description: own } = tool
  const description = textOf(own)
  return (selection) => {
    const candidate = selection.define({ name, server, description, schema })
    return () => {
      const { shown } = candidate
      if (!shown) return undefined
      const base = shown.schema === schema ? guarded : guardedTool(given, adapter, isShown, shown.schema)
      const changed = { ...base } as Tool & { type?: undefined }
      if (typeof own === "function" && adapter.hasSteps) {
        changed.description = (context) =>
          adapter.select((again) => {
            const described = again.define({ name, server, description: own(context), schema })
            return () => (described.shown ?? shown).description
          })
      } else if (shown.description !== description) changed.description = shown.description
      return changed
    }
  }
}
