import * as Effect from "effect/Effect"
import type { Host } from "../host.js"

const projectFiles = Effect.promise(() => import("./project-files.js"))
const launch = Effect.promise(() => import("./launch.js"))
const probe = Effect.promise(() => import("./probe.js"))

export const opencode: Host = {
  name: "opencode",
  projectFiles: (project) => Effect.flatMap(projectFiles, (module) => module.projectFiles(project)),
  placeOf({ data: { hosts, main } }, agent) {
    if (!hosts?.includes("opencode")) return undefined
    if (main === undefined) return "opencode, as the agent of this name"
    return `opencode, as ${agent === main ? "the main agent" : "a subagent"}`
  },
  launch: (launching) => Effect.flatMap(launch, (module) => module.launch(launching)),
  verifier: (project) => Effect.flatMap(probe, (module) => module.verifier(opencode, project)),
}
