// Follows the `execute_tool` span of OpenTelemetry's semantic conventions for generative AI. The application hands
// over its own copy of the API, so that nothing here loads it, not even for its types.

import { InvalidToolConfigError, throwIfAny } from "../runtime/errors.js"
import type { DecisionEvent } from "../runtime/guard-types.js"
import { Problems } from "../runtime/problems.js"
import { flag, shape } from "../runtime/readers.js"

/** `trace` of `@opentelemetry/api`, or an SDK's tracer provider. */
export interface TracerProvider {
  getTracer(name: string): {
    startSpan(
      name: string,
      options: { attributes: Record<string, string | boolean> },
    ): { setStatus(status: { code: number }): unknown; end(): void }
  }
}

/** What `otelSink` records beside the verdict. */
export interface OtelSinkOptions {
  /** Also record the judged arguments, and the reason, which may quote them. */
  readonly recordArguments?: boolean | undefined
}

/** `SpanStatusCode.ERROR` */
const ERROR = 2

const readOptions = shape<OtelSinkOptions>({ recordArguments: flag })

/**
 * Records each decision as a span under the active one.
 *
 * @example
 * ```ts
 * import { trace } from "@opentelemetry/api"
 * import { guard } from "toolcrib/runtime"
 * import { otelSink } from "toolcrib/sinks"
 * import { agents } from "./generated/agents.js"
 *
 * guard(agents.indexer, { onDecision: otelSink(trace) })
 * ```
 */
export function otelSink(
  trace: TracerProvider,
  options: OtelSinkOptions = {},
): (event: DecisionEvent) => void {
  const problems = new Problems()
  const place = { path: [], where: "the arguments of otelSink" }
  if (typeof trace?.getTracer !== "function")
    problems.expected(place, '`trace` of "@opentelemetry/api", or a tracer provider,', trace)
  const { recordArguments } = readOptions(problems, place, options)
  throwIfAny(problems, InvalidToolConfigError)
  const tracer = trace.getTracer("toolcrib")

  return ({ agent, tool, verdict, code, reason, enforced, input }) => {
    const refused = enforced && verdict === "deny"
    const attributes = {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": tool,
      "gen_ai.agent.name": agent,
      "toolcrib.verdict": verdict,
      "toolcrib.code": code,
      "toolcrib.enforced": enforced,
      ...(refused && { "error.type": code }),
      ...(recordArguments && {
        "gen_ai.tool.call.arguments": JSON.stringify(input),
        "toolcrib.reason": reason,
      }),
    }
    const span = tracer.startSpan(`execute_tool ${tool}`, { attributes })
    if (refused) span.setStatus({ code: ERROR })
    span.end()
  }
}
