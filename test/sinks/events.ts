import { readFileSync } from "node:fs"

export const FIXTURE = readFileSync(new URL("../fixtures/log-v1.jsonl", import.meta.url), "utf8")

export const [ALLOWED, REFUSED, OBSERVED] = FIXTURE.trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .map(({ version, ...event }) => event)
