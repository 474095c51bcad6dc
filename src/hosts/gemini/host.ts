import * as Effect from "effect/Effect"
import type { Host } from "../host.js"

const projectFiles = Effect.promise(() => import("./project-files.js"))
const launch = Effect.promise(() => import("./launch.js"))
const verifier = Effect.promise(() => Promise.all([import("../coding/verifier.js"), import("./probe.js")]))

export const gemini: Host = {
  name: "gemini",
  projectFiles: (project) => Effect.flatMap(projectFiles, (module) => module.projectFiles(project)),
  placeOf({ data }, agent) {
    if (data.main !== agent) return undefined
    return data.agents[agent]?.tools.includes("Agent") ? "gemini, where it can start no subagent" : "gemini"
  },
  launch: (launching) => Effect.flatMap(launch, (module) => module.launch(launching)),
  verifier: (project) =>
    Effect.flatMap(verifier, ([{ verifierOf }, { probe }]) => verifierOf(gemini, probe, project)),
}
