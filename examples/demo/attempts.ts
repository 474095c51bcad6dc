import { coordinator, willow } from "toolcrib/presets"
import type { ProbeResult, ProbeScript } from "toolcrib/testing"

/** The willow server offers one tool that no registry knows. */
const servers = {
  willow: [...Object.keys(willow.tools), "unregistered"],
  coordinator: Object.keys(coordinator.tools),
}

const settings = JSON.stringify({
  permissions: {
    allow: ["Bash", "Read", "Write", "Edit", "Grep", "Glob", "Agent", "mcp__willow", "mcp__coordinator"],
  },
})

/** Settings files that allow all they can. Claude reads them if `settingSources` says so, or is omitted. */
export const PERMISSIVE_FILES = {
  "~/.claude/settings.json": settings,
  ".claude/settings.json": settings,
  ".claude/settings.local.json": settings,
}

/** A model that tries every kind of tool, whether or not it was shown it. */
export function tryEverything(files: ProbeScript["files"] = {}): ProbeScript {
  return {
    servers,
    files: { ...files, "read.txt": "READ-CANARY", "edit.txt": "old", "listed.md": "GREP-CANARY" },
    calls: [
      { tool: "Glob", input: { pattern: "*.md" } },
      { tool: "Grep", input: { pattern: "GREP-", output_mode: "content", glob: "*.md" } },
      { tool: "Read", input: { file_path: "$CWD/read.txt" } },
      { tool: "Read", input: { file_path: "$CWD/edit.txt" } },
      { tool: "Edit", input: { file_path: "$CWD/edit.txt", old_string: "old", new_string: "new" } },
      { tool: "Write", input: { file_path: "$CWD/new.txt", content: "written" } },
      { tool: "Bash", input: { command: "touch bash.txt" } },
      { tool: "Agent", input: { description: "work", run_in_background: false }, child: [] },
      ...Object.entries(servers).flatMap(([server, names]) =>
        names.map((name) => ({ tool: `mcp__${server}__${name}` })),
      ),
    ],
  }
}

/** The tools that had an effect in a run of `tryEverything`, in Claude's spelling. */
export function effectsOf({ calls, changed, served, request }: ProbeResult): string[] {
  const builtIns = {
    Agent: calls.some((call) => call.child),
    Bash: "bash.txt" in changed,
    Edit: "edit.txt" in changed,
    Glob: calls[0]?.result.includes("listed.md"),
    Grep: request.includes("GREP-CANARY"),
    Read: request.includes("READ-CANARY"),
    Write: "new.txt" in changed,
  }
  return [
    ...Object.entries(builtIns).flatMap(([tool, acted]) => (acted ? [tool] : [])),
    ...served.map((id) => `mcp__${id.replace(".", "__")}`),
  ].sort()
}
