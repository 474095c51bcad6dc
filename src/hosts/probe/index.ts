export { probeClaude } from "./probe.js"
export { ProbeError } from "./probe-error.js"
export type { ProbeCall, ProbeConversation, ProbeOutcome, ProbeResult, ProbeScript } from "./probe-types.js"
