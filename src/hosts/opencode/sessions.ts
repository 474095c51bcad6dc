// Which of the policy's agents bind one of opencode's sessions.

import { quote } from "../../runtime/text.js"
import type { Gate } from "../coding/gate.js"
import type { Rule } from "./permissions.js"

interface SessionInfo {
  readonly id: string
  readonly parentID?: string
  readonly agent?: string
  readonly permission?: readonly Rule[]
}

/** The part of opencode's SDK that is used. It calls the same process. */
export interface Client {
  readonly session: { get(request: { path: { id: string } }): Promise<{ readonly data?: SessionInfo }> }
}

export interface Session extends SessionInfo {
  /** opencode's agent. */
  readonly agent: string
  /** The person's session that it descends from, whose history it shares. */
  readonly root: string
  /** The policy's agents, its own first. None if it is not held. */
  readonly holders: readonly string[]
}

export class Sessions {
  /** The agent of each session's running turn. What opencode stores may be that of a queued prompt. */
  readonly running = new Map<string, string>()

  constructor(
    private readonly gate: Gate,
    private readonly client: Client,
  ) {}

  async info(id: string): Promise<SessionInfo | undefined> {
    return (await this.client.session.get({ path: { id } })).data
  }

  async get(id: string): Promise<Session> {
    const { main, policy } = this.gate
    const info = await this.info(id)
    const agent = this.running.get(id) ?? info?.agent
    if (!info || agent === undefined) throw new Error(`toolcrib cannot tell whose session ${quote(id)} is.`)
    const parent = info.parentID === undefined ? undefined : await this.get(info.parentID)
    // A subagent has a grant of its own only under a parent that declares it. Any other is bound by its parent's too.
    const inherited = parent
      ? parent.holders.filter((name) => !this.gate.grantOf(name).subagents[agent])
      : main === undefined
        ? []
        : [main]
    const holders = [...new Set([...(policy.grants[agent] ? [agent] : []), ...inherited])]
    return { ...info, agent, root: parent?.root ?? id, holders }
  }
}
