import { join } from "node:path"
import * as Effect from "effect/Effect"
import type { Host } from "../host.js"
import { AGENTS_FOLDER, CLAUDE_FOLDER } from "./project/folder.js"
import { placeOf } from "./project/places.js"

const staleFiles = Effect.promise(() => import("./project/stale-files.js"))
const projectFiles = Effect.promise(() => import("./project/project-files.js"))
const launch = Effect.promise(() => import("./launch.js"))
const firstConfig = Effect.promise(() => import("./adopt/first-config.js"))
const verifier = Effect.promise(() => import("./probe/verifier.js"))
const commandVerifier = Effect.promise(() => import("./probe/command-verifier.js"))

export const claude: Host = {
  name: "claude",
  // A policy with no agent file does not pay for the YAML parser.
  staleFiles: (project) =>
    Object.values(project.policy.agents).some(({ agentFile }) => agentFile !== undefined)
      ? Effect.flatMap(staleFiles, (module) => module.staleAgentFiles(project))
      : Effect.succeed([]),
  projectFiles: (project) => Effect.flatMap(projectFiles, (module) => module.projectFiles(project)),
  launch: (launching) => Effect.flatMap(launch, (module) => module.launch(launching)),
  placeOf,
  watched: (folder) => [join(folder, AGENTS_FOLDER)],
  lint: {
    folder: CLAUDE_FOLDER,
    kinds: ["settings (.json)", "an agent, skill or command (.md)"],
    linter: async () => (await import("./lint/lint.js")).linter,
  },
  firstConfig: (folder) => Effect.flatMap(firstConfig, (module) => module.firstConfig(folder)),
  verifier: (project) => Effect.flatMap(verifier, (module) => module.verifier(project)),
  commandVerifier: (project) => Effect.flatMap(commandVerifier, (module) => module.commandVerifier(project)),
}
