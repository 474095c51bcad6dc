export { type History, type Ledger, memoryLedger } from "../runtime/history.js"
export { fileLedger } from "./file-ledger.js"
export { type PostgresClient, postgresLedger } from "./postgres-ledger.js"
export { LedgerError, type LedgerOptions } from "./stored-ledger.js"
