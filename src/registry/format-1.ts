import { dictionary } from "../runtime/lists.js"
import { DATA_VERSION, type DoesData, type PolicyData } from "../runtime/policy-data.js"
import type { Kind } from "../runtime/restriction.js"
import { protectedFiles } from "./protected-files.js"

/** Claude's tools that restrictions bind. Format 1 did not say what tools do, and knew these by their ids. */
export const KNOWN: Readonly<Record<string, DoesData>> = {
  Agent: { starts: ["subagent_type"] },
  Edit: { writes: ["file_path"] },
  Glob: { searches: ["path"], globs: ["pattern"] },
  Grep: { searches: ["path"] },
  NotebookEdit: { writes: ["notebook_path"] },
  Read: { reads: ["file_path"] },
  Write: { writes: ["file_path"] },
}

/** A generated module's data in today's format. It gets the default protected files if it loads their check. */
export function fromFormat1(data: PolicyData, kinds: readonly Kind[]): PolicyData {
  if (data.version !== undefined) return data
  const sources = data.sources.map((source) => {
    const does = Object.entries(KNOWN).filter(([id]) => id in source.tools)
    return does.length > 0 ? { ...source, builtIn: true, does: dictionary(does) } : source
  })
  const protects = kinds.some(({ key }) => key === "protected")
  return { ...(protects && { protected: protectedFiles() }), ...data, version: DATA_VERSION, sources }
}
