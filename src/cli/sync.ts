import * as Effect from "effect/Effect"
import { type SyncOptions, sync } from "../mcp/sync/sync.js"
import { Io } from "../project/io.js"
import { printable, quote } from "../runtime/text.js"
import { count, stderr, stdout } from "./output.js"
import { type ExitCode, type Outcome, report } from "./run.js"
import { promptIn } from "./sync-prompt.js"
import { describeServer } from "./sync-report.js"

export const syncCommand: (options: SyncOptions) => Outcome = Effect.fnUntraced(function* (
  options: SyncOptions,
) {
  const out = yield* stdout
  const err = yield* stderr
  const { dim, yellow } = err.colours
  let code: ExitCode = 0
  const { servers, broken, orphans } = yield* sync(options, {
    asking: (names) =>
      err.say(dim(`Asking ${count(names.length, "server")}: ${printable(names.join(", "))}`)),
    answered: (server, tools) => err.say(dim(`  ${printable(server)} has ${count(tools, "tool")}`)),
    warn: (server, text) => err.say(`${yellow("warning:")} server ${quote(server)} ${printable(text)}`),
    prompt: promptIn(yield* Io, err),
    failed(error) {
      code = Math.max(code, report(error, err))
    },
  })

  for (const server of servers) out.say(describeServer(server, out))
  for (const { file, imported } of orphans) {
    const rest = imported
      ? "but the config imports it. List the server again, or remove the import."
      : "and was left as it is."
    out.say(`${out.path(file)} belongs to no listed server, ${rest}`)
  }
  if (broken) {
    out.say("With these tools, the config needs mending:")
    for (const finding of broken.findings) out.say(out.finding(finding))
  }
  const outcomes = new Set(servers.map((server) => server.outcome))
  if (outcomes.has("needs --accept")) out.say("Review the changes, then run toolcrib sync --accept.")
  else if (outcomes.has("stale")) out.say("Run toolcrib sync.")
  else if (
    servers.some(({ outcome, state }) => outcome === "typed" || (outcome === "written" && state !== "first"))
  )
    out.say("Now run toolcrib generate.")
  const unchecked = options.check && orphans.some((orphan) => orphan.imported)
  return code || (outcomes.has("needs --accept") || outcomes.has("stale") || unchecked ? 1 : 0)
})
