#!/usr/bin/env node
import { processIo } from "../project/io.js"
import { main } from "./main.js"

// A reader that has had enough, such as head, is no fault, and does not change the command's exit code.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exit(2)
})
// There is nowhere left to tell of this one.
process.stderr.on("error", () => {})

process.exitCode = await main(process.argv.slice(2), processIo())
