export type { DecisionEvent } from "../runtime/guard-types.js"
