import type { Experimental_ToolCallerTool, Tool } from "ai"
import { quote } from "../../runtime/text.js"
import type { Adapter } from "../frameworks/adapter.js"
import { forCaller } from "./guarded-tool.js"

type Caller = Experimental_ToolCallerTool["experimental_toolCaller"]

/**
 * Gives `copy` what makes `original` a caller of other tools, as in code mode. It is not enumerable, so a spread
 * loses it. At each step the SDK binds a local caller, and runs the tool that results: `hold` guards that one.
 */
export function keepCaller(original: Tool, copy: Tool, adapter: Adapter, hold: (bound: Tool) => Tool): Tool {
  const caller = (original as Partial<Experimental_ToolCallerTool>).experimental_toolCaller
  if (!caller) return copy
  // A provider's calls come back as ordinary ones.
  const value: Caller =
    caller.type === "provider"
      ? caller
      : {
          ...caller,
          bind: (tools) => {
            const held = Object.entries(tools).map(([name, tool]) => {
              const checked = forCaller(tool) ?? (adapter.observes ? tool : undefined)
              if (checked) return [name, checked]
              const why = `${quote(name)} would be called unchecked. Pass every tool to aiSdkTools.`
              throw adapter.unenforceable("experimental_toolCallers", why)
            })
            return hold(caller.bind(Object.fromEntries(held)))
          },
        }
  return Object.defineProperty({ ...copy }, "experimental_toolCaller", { value })
}
