// A naive model of roles, levels and sessions, written from their definitions with plain lists.
// It shares no code with the product.

export const SERVERS = { a: ["x", "y", "z"], b: ["x", "y"] }
export const APPS = { a: "Alpha" }
export const IDS = ["Agent", "Read", "a.x", "a.y", "a.z", "b.x", "b.y"]

/** Each way in which data may name tools, and the ids that it means. */
export const MEANING = {
  ...Object.fromEntries(IDS.map((id) => [id, [id]])),
  Task: ["Agent"],
  mcp__a__x: ["a.x"],
  "a.*": ["a.x", "a.y", "a.z"],
  mcp__b: ["b.x", "b.y"],
  "mcp__b__*": ["b.x", "b.y"],
  Gone: [],
}

const names = (list, id) => list.some((name) => MEANING[name].includes(id))

export const declared = ({ role, mayEnable, subagents = [] }) => {
  const defaults = subagents.length > 0 ? [...role, "Agent"] : role
  return { defaults, ceiling: [...defaults, ...mayEnable], levels: [] }
}

export const withLevels = (agent, levels) => ({
  ...agent,
  levels: [...agent.levels, ...levels.filter(Boolean)],
})

export const ceilingOf = ({ ceiling, levels }) =>
  IDS.filter(
    (id) =>
      ceiling.includes(id) &&
      levels.every(({ only, disabled }) => (!only || names(only, id)) && !names(disabled ?? [], id)),
  )

export function toolsOf(agent) {
  const said = agent.levels.map((level) => level.includeDefaults)
  const defaults = said.includes(true) || !said.includes(false) ? agent.defaults : []
  return ceilingOf(agent).filter(
    (id) => defaults.includes(id) || agent.levels.some((level) => names(level.enabled ?? [], id)),
  )
}

const connected = (connections, app) =>
  connections.some((each) => each.status === "active" && each.app.toUpperCase() === app.toUpperCase())

export const lacksApp = (agent, connections) =>
  agent.levels.some((level) => level.requiredApps?.some((app) => !connected(connections, app)))

export function session(agent, connections) {
  const usable = (id) => !APPS[id.split(".")[0]] || connected(connections, APPS[id.split(".")[0]])
  return { ...agent, ceiling: toolsOf(agent).filter(usable) }
}
