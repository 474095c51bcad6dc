import { asGrant } from "../runtime/compiled-grant.js"
import { InvalidToolConfigError, throwIfAny } from "../runtime/errors.js"
import type { Grants, ToolIdOf } from "../runtime/grant.js"
import type { Called } from "../runtime/guard-types.js"
import { isRecord } from "../runtime/lists.js"
import { inside, Problems } from "../runtime/problems.js"
import { callback, flag, listOf, recordOf, shape, text } from "../runtime/readers.js"
import { anthropic, anthropicBatch } from "./anthropic.js"
import { checkId, checkStepIds, Directory, OPTIONS } from "./directory.js"
import { type Fields, fieldsOf } from "./edits.js"
import { InvalidRequestError } from "./errors.js"
import { gemini } from "./gemini.js"
import { openaiChat } from "./openai-chat.js"
import { openaiResponses } from "./openai-responses.js"
import type { Registered } from "./registered.js"
import { type Removal, Selection } from "./selection.js"
import { GRANT_STEPS, type Step, type Steps } from "./steps.js"

/** Gives a new request, of the type it was given, with only the tools that the steps keep. */
export type Advertise<Run> = <Request extends object>(
  request: Request,
  ...run: undefined extends Run ? [run?: Run] : [run: Run]
) => Request

/** Takes the tools of a request through its steps, in each provider's format. */
export interface Advertiser<Run> {
  readonly openaiChat: Advertise<Run>
  readonly openaiResponses: Advertise<Run>
  readonly anthropic: Advertise<Run>
  readonly gemini: Advertise<Run>
}

/** What `advertiser` takes. */
export interface AdvertiserOptions<Run, Id extends string> {
  /** The id for each name in a request that is neither an id nor the spelling of one. */
  readonly names?: Readonly<Record<string, Id>> | undefined
  /** Lets the steps go without `grantedTo`, so that a tool which no agent holds is shown too. */
  readonly showUngranted?: boolean | undefined
  /** Called once for each request that loses tools. */
  readonly onRemove?: ((removals: readonly Removal[], run: Run) => void) | undefined
}

const readOptions = shape<AdvertiserOptions<unknown, string>>({
  names: recordOf(text),
  onRemove: callback(),
  showUngranted: flag,
})

type Format = (request: Fields, selection: Selection) => () => Fields

/**
 * Decides which tools a model is told about. It never runs or blocks a call: ask a guard for that.
 *
 * @example
 * ```ts
 * import { advertiser, grantedTo } from "toolcrib/advertise"
 * import { agents } from "./generated/agents.js"
 *
 * const advertise = advertiser(agents, [grantedTo(agents.reviewer)])
 * advertise.anthropic({ tools: [{ name: "Read" }, { name: "Write" }] }) // { tools: [{ name: "Read" }] }
 * ```
 */
export function advertiser<Agents extends Grants, Run = unknown, Other extends string = never>(
  this: Registered<Exclude<Other, Called<ToolIdOf<Agents>>>>,
  agents: Agents,
  steps: Steps<Run, NoInfer<ToolIdOf<Agents>>, Other>,
  options: AdvertiserOptions<NoInfer<Run>, NoInfer<ToolIdOf<Agents>>> = {},
): Advertiser<Run> {
  const { catalog } = asGrant(Object.values(fieldsOf(agents))[0])
  const problems = new Problems()
  // A step is handed only ids of this registry.
  const pipeline = listOf(callback())(problems, inside(OPTIONS, "steps"), steps) as Step<never>[]
  const { names = {}, onRemove, showUngranted } = readOptions(problems, OPTIONS, options)
  throwIfAny(problems, InvalidToolConfigError)
  checkStepIds(catalog, problems, pipeline)
  for (const id of Object.values(names)) checkId(catalog, problems, "names", id)
  throwIfAny(problems, InvalidToolConfigError)
  const grants = pipeline.flatMap((step) => GRANT_STEPS.get(step) ?? [])
  if (!showUngranted && grants.length === 0) {
    const message = "no step is `grantedTo`, so tools that no agent holds would be shown"
    const hint = "Add `grantedTo(grant)` to the steps, or pass `showUngranted: true`."
    throw new InvalidToolConfigError([{ path: ["steps"], message, hint }])
  }

  const directory = new Directory(catalog, new Map(Object.entries(names)))
  const select = (format: Format, request: unknown, run: Run, where = "the request"): Fields => {
    if (!isRecord(request)) throw new InvalidRequestError(where, "an object", request)
    const selection = new Selection(
      directory,
      grants.map((heldIn) => heldIn(run as never)),
    )
    const rebuild = format(request, selection)
    selection.applySteps(pipeline, run)
    if (onRemove) {
      const removals = selection.removals()
      if (removals.length > 0) onRemove(removals, run)
    }
    return rebuild()
  }
  // A format only takes optional parts away, so the request keeps its type.
  const method = (advertise: (request: unknown, run: Run) => Fields) => advertise as unknown as Advertise<Run>

  return Object.freeze({
    openaiChat: method((request, run) => select(openaiChat, request, run)),
    openaiResponses: method((request, run) => select(openaiResponses, request, run)),
    anthropic: method((request, run) =>
      anthropicBatch(select(anthropic, request, run), (params) =>
        select(anthropic, params, run, "a batch's params"),
      ),
    ),
    gemini: method((request, run) => select(gemini, request, run)),
  })
}
