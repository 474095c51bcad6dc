// GitHub's own server brings Copilot's web search, and may leave it to the model's provider, where no hook sees it.
// Committed files can only turn off the whole server.

import { homedir } from "node:os"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import { parse } from "jsonc-parser"
import type { OutputError } from "../../codegen/outputs.js"
import type { Project } from "../../project/config.js"
import { readText } from "../../project/files.js"
import { Io } from "../../project/io.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { UnenforceableError } from "../../runtime/errors.js"
import { quote } from "../../runtime/text.js"
import { type HostFiles, ownedIn } from "../coding/project-files.js"
import { lacksSearch } from "./places.js"
import { GITHUB_SERVER } from "./tools.js"

const SETTINGS = ".github/copilot/settings.json"
const KEY = "disabledMcpServers"

/** `held` are the agents that the project's files hold. Throws an `UnenforceableError` if one needs the server. */
export function againstWebSearch(
  project: Project,
  held: readonly CompiledGrant[],
): NonNullable<HostFiles["settings"]> {
  if (!lacksSearch(project)) return {}
  const holder = held.find(({ tools, catalog }) =>
    tools.some((tool) => catalog.toolAt(tool).source.server === GITHUB_SERVER),
  )
  if (!holder) return { [SETTINGS]: [{ path: [KEY], value: GITHUB_SERVER, item: true }] }
  const why = `its own ${GITHUB_SERVER} brings a web search that no hook may see. Add GitHub's server under another name, or grant ${quote(project.data.main)} WebSearch with no restriction.`
  throw new UnenforceableError("copilot", holder.name, "role", why)
}

/** The flags that bring the server back for a launch, whose list hides the search. None if the person has turned it off too. */
export const undoing = Effect.fnUntraced(function* (
  { config }: Project,
  args: readonly string[],
): Effect.fn.Return<string[], OutputError> {
  const { env } = yield* Io
  const [root, home] = [dirname(config), env.COPILOT_HOME || join(env.HOME || homedir(), ".copilot")]
  const files = [
    join(home, "settings.json"),
    join(home, "config.json"),
    join(root, ".github/copilot/settings.local.json"),
  ]
  const theirs = (yield* Effect.forEach(files, (file) => readText(file))).flatMap(
    (text) => parse(text ?? "")?.[KEY],
  )
  const isTheirs = [...theirs, ...args.flatMap((arg) => arg.split("="))].some((each) =>
    [GITHUB_SERVER, "--disable-builtin-mcps"].includes(each),
  )
  return (yield* ownedIn(root)).settings[SETTINGS] && !isTheirs ? ["--enable-mcp-server", GITHUB_SERVER] : []
})
