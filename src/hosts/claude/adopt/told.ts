// What `init` tells of an adoption: all that the config says otherwise than the files do.

import type { Finding, Position } from "../../../project/project-error.js"
import { byPlace } from "../../../review/lint.js"
import { quote, quoteAll, quoteSome } from "../../../runtime/text.js"
import type { Layer } from "../lint/layers.js"
import { type AdoptedAgent, type Adoption, SESSION_ONLY } from "./adoption.js"

/** By heading. `linted` is what lint finds in the agent files. */
export function findingsOf(
  { agents, rules }: Adoption,
  linted: readonly Finding[],
  settings: Layer | undefined,
): Record<string, readonly Finding[]> {
  const governed = agents.filter(isGoverned)
  const scopes = (wanted: boolean): Finding[] =>
    governed.flatMap(({ agent, notes }) =>
      notes
        .filter(({ said }) => said === wanted)
        .map(({ entries, message, hint }) => ({ ...agent.locate(entries[0]?.offset ?? 0), message, hint })),
    )
  const doubts = governed.flatMap(({ agent, listed }) =>
    listed.flatMap(({ text, offset, doubt }) =>
      doubt ? { ...agent.locate(offset), message: `${quote(text)} is ${doubt}` } : [],
    ),
  )
  const place = ({ file, line, column }: Partial<Position>): string => `${file}:${line}:${column}`
  const told = new Set([
    ...doubts.map(place),
    ...governed.flatMap(({ agent, notes }) =>
      notes.flatMap(({ entries }) => entries.map(({ offset }) => place(agent.locate(offset)))),
    ),
  ])

  return {
    "These do not do what they say. The config follows what Claude does:": linted
      .filter((finding) => finding.severity === "error" && !told.has(place(finding)))
      .sort(byPlace),
    "These names are kept, though nothing here knows them. Remove any that is wrong from its role:": doubts,
    "Claude ignores these scopes. Each is now a limit, and a call within it runs unasked unless you add confirm:":
      scopes(true),
    "Claude ignores these scopes, and the config does not say them:": scopes(false),
    "These rules are now in the policy. They also stay in the settings, where they bind your own session:":
      rules.carried,
    "These rules stay in the settings alone, and work as before:": rules.staying,
    "Claude ignores these settings, so nothing is carried over from them:":
      settings && !settings.loads
        ? [
            {
              ...settings.source.locate(0),
              message: "it is not valid",
              hint: "Run toolcrib lint to see why.",
            },
          ]
        : [],
    "These agents are not governed, and are commented out in the config:": agents
      .filter((each) => !isGoverned(each))
      .map(({ agent, obstacles }) => ({
        ...agent.at("name"),
        message: `agent ${quote(agent.name)}: ${obstacles.join("; ")}`,
        hint: "Settle that, delete the config, and run toolcrib init again.",
      })),
  }
}

export function notesOf({ agents, main, needsHook }: Adoption): readonly string[] {
  const named = (test: (each: AdoptedAgent) => boolean): string =>
    quoteSome(agents.filter((each) => isGoverned(each) && test(each)).map(({ agent }) => agent.name))
  const unlisted = named(({ agent }) => agent.hasEveryTool)
  const subagents = named(({ agent }) => agent.hasEveryTool && agent.name !== main)
  const leads = named(({ startsTeam }) => startsTeam)
  const starters = named(
    ({ tools, bounds, startsTeam }) =>
      tools.includes("Agent") && !startsTeam && !bounds.some(({ kind }) => kind === "subagents"),
  )
  const workflows = named(({ lostWorkflow }) => lostWorkflow)
  return [
    unlisted &&
      `These had every tool: ${unlisted}. Each now lists all that the config knows, so a server that only you ` +
        "have configured, or a tool that Claude adds later, reaches them once you add it. Cut their roles down.",
    subagents &&
      `These are not given ${quoteAll(SESSION_ONLY)}, which they had only under claude --agent: ${subagents}.`,
    leads &&
      `These could start any agent: ${leads}. They may now start the governed ones, which keep their own tools, and ` +
        "not Claude's own, such as general-purpose. Without subagents they start any, with no more than their own role.",
    starters && `These can start any agent, which now holds no more than they do: ${starters}.`,
    workflows &&
      `These lose Workflow, which cannot be held beside subagents or MCP tools: ${workflows}. As subagents they never had it.`,
    needsHook &&
      'The config has hosts: ["claude"], so generate adds a hook to .claude/settings.json. It keeps these agents ' +
        "from editing the policy, .claude and node_modules, and refuses their calls in a checkout until npm install.",
    main === undefined
      ? `Your own session keeps its tools and prompts. To hold it to an agent too, add ${needsHook ? "" : 'hosts: ["claude"] and '}main: "<agent>".`
      : `Your settings make ${quote(main)} your own session, so it is main, and all that is said of it here holds for you.`,
  ].filter((note): note is string => Boolean(note))
}

function isGoverned({ obstacles }: AdoptedAgent): boolean {
  return obstacles.length === 0
}
