import type { CatalogTool } from "../../runtime/catalog.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import type { DecisionEvent } from "../../runtime/guard-types.js"
import { without } from "../../runtime/lists.js"
import { isHidden } from "./event.js"
import type { Counter } from "./rows.js"

/** The events of one agent and tool. */
export interface ToolUse {
  /** Allowed, or sent for approval. */
  readonly passed: Counter
  readonly refused: Counter
  /** Refused by a guard that only observed. */
  readonly wouldRefuse: Counter
}

/** What an agent was granted and never used. */
export interface Unused {
  readonly agent: string
  /** `false` if the log has no event of it at all. */
  readonly seen: boolean
  readonly tools: readonly string[]
  readonly mayEnable: readonly string[]
  readonly subagents: readonly string[]
}

/** What one agent of the config did. Only names that the config has are kept, so its size is bounded by the config. */
export class Usage {
  seen = false
  readonly tools: Map<string, ToolUse> = new Map()
  /** The agents of the config that it asked to start, and whether each such call was refused. */
  readonly started: Map<string, boolean> = new Map()
  /** It started an agent that the log does not name. */
  startedUnnamed = false

  constructor(readonly grant: CompiledGrant) {}

  counter(event: DecisionEvent, tool: CatalogTool | undefined): Counter | undefined {
    this.seen = true
    if (!tool) return undefined
    const isRefused = event.verdict === "deny"
    for (const argument of tool.does.starts ?? []) {
      const child = event.input[argument]
      if (typeof child !== "string" || isHidden(child)) this.startedUnnamed ||= !isRefused
      else if (this.grant.agent.policy.agents.has(child))
        this.started.set(child, isRefused && this.started.get(child) !== false)
    }
    let use = this.tools.get(tool.id)
    if (!use) {
      use = { passed: { count: 0 }, refused: { count: 0 }, wouldRefuse: { count: 0 } }
      this.tools.set(tool.id, use)
    }
    return isRefused ? (event.enforced ? use.refused : use.wouldRefuse) : use.passed
  }

  unused(): Unused {
    const { name, tools, catalog, subagents } = this.grant
    const isIdle = (id: string): boolean => {
      const use = this.tools.get(id)
      return !use || use.passed.count + use.wouldRefuse.count === 0
    }
    return {
      agent: name,
      seen: this.seen,
      tools: tools.filter(isIdle),
      mayEnable: without(this.grant.states().pick(catalog.ids, "ceiling"), tools).filter(isIdle),
      subagents: this.startedUnnamed
        ? []
        : Object.keys(subagents).filter((child) => this.started.get(child) !== false),
    }
  }
}
