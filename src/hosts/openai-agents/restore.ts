import type { Agent, RunContext, RunState } from "@openai/agents"
import * as sdk from "@openai/agents"

/** The runs that are being restored, by the application's context. Each is new, so no run that is under way has it. */
const restoring = new WeakMap<object, object>()

/**
 * `RunState.fromString`, which throws if the tool of a pending call has been hidden since. With this the run resumes,
 * and that call is refused.
 */
// biome-ignore lint/suspicious/noExplicitAny: as in the SDK's own signature.
export async function restoreRun<Context, Root extends Agent<any, any>>(
  agent: Root,
  stored: string,
): Promise<RunState<Context, Root>> {
  const context = JSON.parse(stored).context?.context
  if (typeof context !== "object" || context === null) return sdk.RunState.fromString(agent, stored)
  const run = new sdk.RunContext<Context>(context)
  restoring.set(context, run)
  try {
    return await sdk.RunState.fromStringWithContext(agent, stored, run)
  } finally {
    restoring.delete(context)
  }
}

/** What stands for a run from start to end. The SDK restores one on a copy of its context. */
export function runOf(context: RunContext): object {
  return restoring.get(context.context as object) ?? context
}

export function isRestoring({ context }: RunContext): boolean {
  return restoring.has(context as object)
}
