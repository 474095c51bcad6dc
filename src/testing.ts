export * from "./hosts/claude/probe/index.js"
export { assertVerdict } from "./runtime/assert-verdict.js"
