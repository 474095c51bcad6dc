import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import type { OutputError } from "../../codegen/outputs.js"
import { compiled, type Project } from "../../project/config.js"
import { ProjectError } from "../../project/project-error.js"
import type { HostFiles } from "../coding/project-files.js"
import { enforcing } from "../coding/unenforceable.js"
import { agentFiles, definitionsOf, toolsOf, typesOf } from "./agents.js"
import type { Notes } from "./hook.js"
import { hookFile } from "./hook-file.js"
import { refuseLifts, topOf } from "./lifts.js"
import { hasFile, lacksSearch, placeOf } from "./places.js"
import { againstWebSearch } from "./web-search.js"

/** What holds `copilot`, started in the project with no flags, to the policy. */
export const projectFiles = Effect.fnUntraced(function* (
  project: Project,
): Effect.fn.Return<HostFiles, OutputError> {
  const { config, data } = project
  const root = dirname(config)
  if (topOf(root) !== root) {
    const message = "copilot reads hooks only at the top of the git repository, and this config is below it"
    const hint =
      'Move the config there. Or take "copilot" out of hosts, and start it with toolcrib run copilot.'
    return yield* Effect.fail(new ProjectError([{ file: config, message, hint }]))
  }
  const grants = Object.values(compiled(data).grants)
  const held = grants.filter(({ name }) => placeOf(project, name))
  if (data.mode !== "observe") {
    yield* refuseLifts(root)
    yield* enforcing(project, () => held.forEach(toolsOf))
  }
  const definitions = yield* definitionsOf(project)
  const agents = yield* enforcing(project, () =>
    agentFiles(
      grants.filter(({ name }) => hasFile(project, name)),
      definitions,
      data.main,
    ),
  )
  const settings = yield* enforcing(project, () => againstWebSearch(project, held))
  const notes: Notes = {
    agents: typesOf(definitions),
    leavesReceipts: data.hosts?.includes("claude") === true,
    searches: !lacksSearch(project),
  }
  return {
    files: {
      // Copilot runs these files from the last name to the first, and a later hook could replace a call.
      ".github/hooks/00-toolcrib.json": hookFile(grants),
      ...Object.fromEntries([...agents].map(([name, text]) => [`.github/agents/${name}`, text])),
    },
    settings,
    notes,
  }
})
