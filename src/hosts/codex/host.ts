import * as Effect from "effect/Effect"
import type { Host } from "../host.js"
import { notice, placeOf } from "./places.js"
import { HOST } from "./tools.js"

const projectFiles = Effect.promise(() => import("./project-files.js"))
const launch = Effect.promise(() => import("./launch.js"))
const verifier = Effect.promise(() => import("./verifier.js"))

export const codex: Host = {
  name: HOST,
  projectFiles: (project) => Effect.flatMap(projectFiles, (module) => module.projectFiles(project)),
  placeOf,
  notice,
  launch: (launching) => Effect.flatMap(launch, (module) => module.launch(launching)),
  verifier: (project) => Effect.flatMap(verifier, (module) => module.verifier(codex, project)),
}
