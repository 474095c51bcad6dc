import { grantsOf, tools } from "./grants.js"

const role = tools.role(["github.listRepos"])

export const triageUnder = (levels) =>
  grantsOf({ triage: { role, mayEnable: tools.all.difference(role) } }, { levels })

export const connections = [
  { app: "GitHub", status: "active", id: 1 },
  { app: "Linear", status: "active", id: 2 },
  { app: "Slack", status: "expired", id: 3 },
]
