import { appendFileSync } from "node:fs"
import { serveStdio } from "@modelcontextprotocol/server/stdio"
import { notesServer } from "./notes.js"

const record = (event) => appendFileSync("received", `${event}\n`)
serveStdio(() => notesServer(record), process.argv[2] === "modern-only" ? { legacy: "reject" } : {})
