import type { InferToolOutput, Tool, ToolSet } from "ai"
// As a whole, so that a version which lacks an export still loads, and can be refused by name.
import * as ai from "ai"
import manifest from "ai/package.json" with { type: "json" }
import { type Edit, fieldsOf, listOf, textOf, undated } from "../advertise/edits.js"
import type { Screening } from "../advertise/screening.js"
import type { Schema } from "../advertise/steps.js"
import { UnenforceableError } from "../runtime/errors.js"
import { isRecord } from "../runtime/lists.js"
import { keepCaller } from "./ai-sdk-caller.js"
import { guard } from "./ai-sdk-guard.js"
import {
  type AdapterOptions,
  type CheckedServers,
  Gate,
  type GrantSource,
  type NotRegistered,
} from "./gate.js"
import { type GivenTool, givenTools, refuseNamesakes, refuseWrongKeys } from "./given-tools.js"

export { type AdapterOptions, type ApprovalRequest, type GrantSource, RefusedCallError } from "./gate.js"

const HOSTED_MCP = "openai.mcp"

type Servers = Readonly<Record<string, ToolSet>>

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
type CheckedTools<Tools, Id extends string> = {
  readonly [Name in keyof Tools]: string extends Name
    ? unknown
    : Name extends Id
      ? unknown
      : MayBeHosted<Tools[Name]> extends true
        ? unknown
        : NotRegistered<Name>
}

/** A name of more than 64 characters is shortened, in a way that tsc cannot follow. */
type Shortened<Name, Rest = Name, Counted extends 0[] = []> = Counted["length"] extends 65
  ? `mcp__${string}`
  : Rest extends `${infer _First}${infer Others}`
    ? Shortened<Name, Others, [...Counted, 0]>
    : Name

type Spelled<From extends Servers> = {
  [Server in keyof From & string]: (
    tools: {
      [Name in keyof From[Server] & string as Shortened<`mcp__${Server}__${Name}`>]: From[Server][Name]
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
>(
  grant: GrantSource<Id>,
  options: AdapterOptions<NoInfer<Id>> & {
    readonly tools?: Tools & NoInfer<CheckedTools<Tools, Id>>
    /** Each server's tools, by the server's name in the registry. */
    readonly servers?: From & NoInfer<CheckedServers<From, Id>>
  },
): Tools & Spelled<From> {
  const gate = new Gate(grant, options)
  if (!/^[67]\./.test(manifest.version)) {
    const why = `version ${manifest.version} is installed. Install ai 6 or 7.`
    throw new UnenforceableError("The AI SDK", gate.grant().name, "ai", why)
  }
  const given = givenTools<Tool>(options, { tools: "record", servers: "record" })
  refuseNamesakes(given.map(({ spelling }) => spelling))
  // Only a provider's tool has a name of its own, in an id like `anthropic.web_search_20250305`.
  refuseWrongKeys(given, gate.directory, ({ tool }) =>
    tool.type === "provider" && tool.id !== HOSTED_MCP
      ? gate.directory.find(undated(tool.id.slice(tool.id.indexOf(".") + 1)))
      : undefined,
  )
  const entries = given.map((entry) => {
    const isShown = (): boolean => view().has(entry.spelling)
    const guarded = guard(entry, gate, isShown)
    const hold = (tool: Tool): Tool => {
      const bound = { ...entry, tool }
      // If a step drops what binding made of the tool, the unbound one stands in, which can call nothing.
      return gate.screen(offering(bound, guard(bound, gate, isShown), gate, isShown)) ?? guarded
    }
    const finish = (copy: Tool | undefined) => copy && keepCaller(entry.tool, copy, gate, hold)
    return {
      name: entry.spelling,
      guarded: finish(guarded),
      finish,
      offer: offering(entry, guarded, gate, isShown),
    }
  })
  const view: () => ReadonlyMap<string, Tool> = gate.view((screening) => {
    const edits = entries.map(({ name, guarded, offer, finish }) => ({
      name,
      edit: screening.linked(guarded as Tool, () => offer(screening)),
      finish,
    }))
    return () =>
      new Map(
        edits
          .map(({ name, edit, finish }) => [name, finish(edit()) as Tool] as const)
          .filter(([, tool]) => tool),
      )
  })

  // ai 7.1 lists the set's entries at each step, and looks a called tool up by name. So a hidden tool is left
  // out of the list but is still found, to refuse its call. Were it gone, an approval that is pending would
  // end the run with MissingToolResultsError. `activeTools` would not do: `prepareStep` can widen it.
  let shown = view()
  const all = Object.fromEntries(entries.map(({ name, guarded }) => [name, guarded]))
  const set = new Proxy(all, {
    ownKeys: () => {
      shown = view()
      return [...shown.keys()]
    },
    get: (_, name: string) => shown.get(name) ?? all[name],
    set: () => false,
    defineProperty: () => false,
  })
  // The names are those given, or Claude's spelling of them, and a guarded tool has its original's types.
  return set as Tools & Spelled<From>
}

function offering(
  given: GivenTool<Tool>,
  guarded: Tool,
  gate: Gate,
  isShown: () => boolean,
): (screening: Screening) => Edit<Tool> {
  const { tool, server, name } = given
  if (tool.type === "provider") {
    if (tool.id === HOSTED_MCP) return (screening) => hostedMcp(tool, screening)
    const inContainer = textOf(fieldsOf(tool.args.environment).type).startsWith("container")
    // ai 6 does not say who runs a provider's tool, so only an `execute` shows that the application does.
    const { isProviderExecuted, execute } = tool as Tool
    const providerRun = (isProviderExecuted ?? !execute) || inContainer
    return (screening) => {
      const offer = screening.define({ name, server, providerRun })
      return () => offer.shown && guarded
    }
  }
  // Only a step reads the JSON Schema, which is slow to derive. One that is a promise is not waited for.
  const derived = gate.hasSteps ? ai.asSchema(tool.inputSchema).jsonSchema : undefined
  const schema = isRecord(derived) ? (derived as Schema) : undefined
  const { description: own } = tool
  const description = textOf(own)
  return (screening) => {
    const offer = screening.define({ name, server, description, schema })
    return () => {
      const { shown } = offer
      if (!shown) return undefined
      const base = shown.schema === schema ? guarded : guard(given, gate, isShown, shown.schema)
      const changed = { ...base } as Tool & { type?: undefined }
      if (typeof own === "function" && gate.hasSteps) {
        changed.description = (context) =>
          gate.screen((again) => {
            const described = again.define({ name, server, description: own(context), schema })
            return () => (described.shown ?? shown).description
          })
      } else if (shown.description !== description) changed.description = shown.description
      return changed
    }
  }
}

function hostedMcp(tool: Tool & { type: "provider" }, screening: Screening): Edit<Tool> {
  const { serverLabel, allowedTools: filter } = tool.args
  const listed = listOf(isRecord(filter) ? filter.toolNames : filter, "allowedTools")
  const allowlist = screening.hosted(textOf(serverLabel), listed, true)
  return () => {
    const toolNames = allowlist()
    const allowedTools = isRecord(filter) ? { ...filter, toolNames } : toolNames
    return toolNames && { ...tool, args: { ...tool.args, allowedTools } }
  }
}
