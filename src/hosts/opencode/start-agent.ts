// Which of opencode's agents a held session is. Only that one's prompt, model and rules count.

import type { Gate } from "../coding/gate.js"
import { AGENT_VARIABLE } from "../coding/hook-data.js"
import { denialsIn, within } from "./carried-rules.js"
import { type AgentConfig, type Config, DEFAULT_AGENT, type Permissions, PRIMARY } from "./config.js"

/** The session is `main` if the user has set that up. The plain command keeps an agent that they chose or set up for it. */
export function chooseAgent(config: Config, { policy, observes }: Gate, main: string): void {
  const agents = config.agent ?? {}
  const isSetUp = (name: string): boolean => {
    const { prompt, model, permission = {} } = agents[name] ?? {}
    return Boolean(prompt || model || Object.keys(permission).length > 0)
  }
  const [agent = {}, usual] = [agents[main], config.default_agent ?? DEFAULT_AGENT]
  // Another of the policy's agents would bind the session too.
  const isOther = usual !== main && policy.grants[usual] !== undefined
  const switches = process.env[AGENT_VARIABLE]
    ? isSetUp(main) || isOther
    : isSetUp(main) && !observes && config.default_agent === undefined && !isSetUp(usual)

  const own = agent.permission ?? {}
  if (switches && !agent.disable && usual !== main) {
    Object.assign(agent, { hidden: false }, agent.mode === "subagent" && { mode: "all" })
    config.default_agent = main
    if (!isOther) carry(config, agents[usual]?.permission ?? {}, agent, true)
  }
  for (const name of observes ? [] : new Set([...PRIMARY, usual]))
    if (name !== main && agents[name]) carry(config, own, agents[name], name === DEFAULT_AGENT)
}

/** Two lists of rules cannot be joined exactly. An agent with none of its own may take the other's `whole`, and else takes its denials. */
function carry(config: Config, rules: Permissions, agent: AgentConfig, whole: boolean): void {
  const own = agent.permission ?? {}
  agent.permission =
    whole && Object.keys(own).length === 0
      ? within(config.permission ?? {}, rules)
      : { ...own, ...denialsIn(rules) }
}
