import { inside, type Place } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import { grantingField } from "./ceiling.js"
import type { AgentSpec } from "./policy.js"
import { readFiles } from "./read-globs.js"
import { holdsShell, readLimits, SHELLS } from "./read-limits.js"
import type { Reading } from "./reading.js"

/** Built-ins that get at files in ways that neither `files` nor `commands` can judge. A worktree is a copy of them. */
const AROUND_FILES = [
  "Artifact",
  "EnterWorktree",
  "LSP",
  "PowerShell",
  "Projects",
  "SendUserFile",
  "Workflow",
]

export function readAgent(reading: Reading, name: string, value: unknown): AgentSpec {
  const place: Place = { path: ["agents", name], where: `agent ${quote(name)}` }
  const agent = reading.shape<AgentSpec>(
    place,
    value,
    {
      role: reading.role,
      mayEnable: reading.role,
      subagents: reading.agents,
      reaches: reading.agents,
      confirm: reading.role,
      files: readFiles,
      limits: readLimits,
      agentFile: reading.text,
    },
    ["role"],
  )

  if (agent.subagents?.length && !reading.index.specs.has("Agent")) {
    reading.add(inside(place, "subagents"), 'subagents need the tool "Agent"', {
      hint: "Add claudeCode to the registry.",
    })
  }
  if (agent.files) checkFilesHold(reading, inside(place, "files"), agent)
  for (const field of ["subagents", "confirm", "files", "limits"] as const) {
    if (agent.agentFile === undefined || agent[field] === undefined) continue
    const hint = "An agent file enforces tool names only. Remove one of the two."
    reading.add(inside(place, field), `${field} cannot stand beside agentFile`, { hint })
  }
  return agent
}

function checkFilesHold(reading: Reading, place: Place, agent: AgentSpec): void {
  for (const tool of [...SHELLS, ...AROUND_FILES]) {
    const shell = SHELLS.includes(tool)
    if (!grantingField(agent, tool) || (shell && holdsShell(agent.limits?.[tool]?.command))) continue
    const hint = shell
      ? `Remove it, or add limits: { ${tool}: { command: commands([...]) } }.`
      : "Remove one of the two."
    reading.add(place, `${tool} gets at any file, which voids files`, { hint })
  }
}
