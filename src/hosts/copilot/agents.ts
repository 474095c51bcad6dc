// How the policy's agents stand in Copilot's lists and agent files.

import { existsSync } from "node:fs"
import { dirname, resolve, sep } from "node:path"
import * as Effect from "effect/Effect"
import { below } from "../../limits/fs/real-path.js"
import type { Project } from "../../project/config.js"
import type { CannotRunError } from "../../project/project-error.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { UnenforceableError } from "../../runtime/errors.js"
import { without } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import { bareDefinition } from "../claude/agents.js"
import { AgentFile, readAgentFile } from "../claude/project/agent-file.js"
import { grantedBuiltIns } from "../coding/built-ins.js"
import { GENERATED } from "../coding/hook-data.js"
import { onlyAsSubagent } from "./hook-file.js"
import { BUILT_INS, mcpNames, searchesFreely, UNGOVERNED, WEB_SEARCH } from "./tools.js"

/** What an agent's `agentFile` says, or else a plain description and prompt. */
export interface Definition {
  readonly name: string
  /** Its file's path, without an ending. Copilot loads .claude/agents too, but for a file at the same path as one of its own. */
  readonly id: string
  readonly description: string
  readonly prompt: string
}

export const definitionsOf = Effect.fnUntraced(function* ({
  config,
  policy,
}: Project): Effect.fn.Return<ReadonlyMap<string, Definition>, CannotRunError> {
  const definitions = new Map<string, Definition>()
  for (const [name, { agentFile }] of Object.entries(policy.agents)) {
    const file = agentFile && resolve(dirname(config), agentFile)
    const read = file && existsSync(file) ? yield* readAgentFile(file) : undefined
    const own = read instanceof AgentFile ? read : undefined
    const bare = bareDefinition(name)
    const inClaude = file && below(resolve(dirname(config), ".claude/agents"), file)
    definitions.set(name, {
      name: own?.name ?? name,
      id: inClaude ? inClaude.replace(/\.md$/, "").replaceAll(sep, "/") : name,
      description: String(own?.values.description ?? bare.description),
      // With no prompt, Copilot starts a general agent with every tool.
      prompt:
        own?.text
          .slice(own.frontMatter.end + 3)
          .replaceAll("\r", "")
          .trim() || bare.prompt,
    })
  }
  return definitions
})

/** The policy's name for each type. Copilot also loads .claude/agents, where a file may give another name. */
export function typesOf(definitions: ReadonlyMap<string, Definition>, prefix = ""): Record<string, string> {
  const names = [...definitions.keys()]
  return Object.fromEntries([
    ...[...definitions].map(([agent, { name }]) => [name, agent]),
    ...names.map((name) => [name, name]),
    ...names.map((name) => [prefix + name, name]),
  ])
}

/** Copilot's names for what an agent holds. Throws an `UnenforceableError` if it has no sure name for one. */
export function toolsOf(grant: CompiledGrant): { builtIns: string[]; served: string[] } {
  const served = mcpNames(grant.catalog).granted(grant)
  const foreign = served.find(({ id }) => /\P{ASCII}/u.test(id))
  if (foreign) {
    const why = `toolcrib cannot tell what it calls ${quote(foreign.id)}. Use names in ASCII.`
    throw new UnenforceableError("copilot", grant.name, "role", why)
  }
  return {
    // The model's provider may run this search itself, where no hook sees it.
    builtIns: without(grantedBuiltIns(BUILT_INS, grant), searchesFreely(grant) ? [] : [WEB_SEARCH]),
    served: served.map(({ name }) => name),
  }
}

/** The text of each agent's file, by its path. A person may pick only `main`. Throws an `UnenforceableError`. */
export function agentFiles(
  grants: readonly CompiledGrant[],
  definitions: ReadonlyMap<string, Definition>,
  main: string | undefined,
): Map<string, string> {
  const files = new Map<string, string>()
  for (const grant of grants) {
    const definition = definitions.get(grant.name) as Definition
    const path = `${definition.id}.agent.md`
    if (files.has(path)) {
      const why = `its file would be ${quote(path)}, as another agent's is. Rename an agent or a file.`
      throw new UnenforceableError("copilot", grant.name, "agentFile", why)
    }
    files.set(path, agentText(grant, definition, grant.name === main))
  }
  return files
}

function agentText(grant: CompiledGrant, { description, prompt }: Definition, isMain: boolean): string {
  const { name, agent } = grant
  if (!/^\w+([ .-]\w+)*$/.test(name))
    throw new UnenforceableError(
      "copilot",
      name,
      "name",
      "it cannot give that name to a file. Use letters, digits and hyphens.",
    )
  const enforces = agent.policy.data.mode !== "observe"
  const tools = enforces && [...Object.values(toolsOf(grant)).flat(), ...(isMain ? [UNGOVERNED] : [])]
  const fields = [
    `# ${GENERATED}`,
    `name: ${JSON.stringify(name)}`,
    `description: ${JSON.stringify(description)}`,
    ...(enforces && !isMain
      ? ["user-invocable: false", `hooks: ${JSON.stringify(onlyAsSubagent(name))}`]
      : []),
    ...(tools ? [`tools: [${tools.map((tool) => `"${tool}"`).join(", ")}]`] : []),
  ]
  return `---\n${fields.join("\n")}\n---\n${prompt && `\n${prompt}\n`}`
}
