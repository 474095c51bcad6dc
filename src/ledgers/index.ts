export { memoryLedger } from "../runtime/history.js"
