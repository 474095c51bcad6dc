import * as Effect from "effect/Effect"
import type { Host } from "../host.js"
import { notice, placeOf } from "./places.js"

const projectFiles = Effect.promise(() => import("./project-files.js"))
const launch = Effect.promise(() => import("./launch.js"))
const verifier = Effect.promise(() => Promise.all([import("../coding/verifier.js"), import("./probe.js")]))

export const gemini: Host = {
  name: "gemini",
  projectFiles: (project) => Effect.flatMap(projectFiles, (module) => module.projectFiles(project)),
  placeOf,
  notice,
  launch: (launching) => Effect.flatMap(launch, (module) => module.launch(launching)),
  verifier: (project) =>
    Effect.flatMap(verifier, ([{ verifierOf }, { probe }]) => verifierOf(gemini, probe, project)),
}
