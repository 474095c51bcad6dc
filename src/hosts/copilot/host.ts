import * as Effect from "effect/Effect"
import type { Host } from "../host.js"
import { notice, placeOf } from "./places.js"

const projectFiles = Effect.promise(() => import("./project-files.js"))
const launch = Effect.promise(() => import("./launch.js"))
const verifying = Effect.promise(() => Promise.all([import("../coding/verifier.js"), import("./probe.js")]))

export const copilot: Host = {
  name: "copilot",
  projectFiles: (project) => Effect.flatMap(projectFiles, (module) => module.projectFiles(project)),
  launch: (launching) => Effect.flatMap(launch, (module) => module.launch(launching)),
  placeOf,
  notice,
  verifier: (project) =>
    Effect.flatMap(verifying, ([{ verifierOf }, { probe }]) => verifierOf(copilot, probe, project)),
}
