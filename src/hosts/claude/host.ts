import { join } from "node:path"
import * as Effect from "effect/Effect"
import type { Host } from "../host.js"
import { AGENTS_FOLDER, CLAUDE_FOLDER } from "./project/folder.js"

const staleFiles = Effect.promise(() => import("./project/stale-files.js"))
const firstConfig = Effect.promise(() => import("./adopt/first-config.js"))
const verifier = Effect.promise(() => import("./probe/verifier.js"))

export const claude: Host = {
  name: "claude",
  // A policy with no agent file does not pay for the YAML parser.
  staleFiles: (project) =>
    Object.values(project.policy.agents).some(({ agentFile }) => agentFile !== undefined)
      ? Effect.flatMap(staleFiles, (module) => module.staleAgentFiles(project))
      : Effect.succeed([]),
  watched: (folder) => [join(folder, AGENTS_FOLDER)],
  lint: {
    folder: CLAUDE_FOLDER,
    kinds: ["settings (.json)", "an agent, skill or command (.md)"],
    linter: async () => (await import("./lint/lint.js")).linter,
  },
  firstConfig: (folder) => Effect.flatMap(firstConfig, (module) => module.firstConfig(folder)),
  verifier: (project) => Effect.flatMap(verifier, (module) => module.verifier(project)),
}
