import { join } from "node:path"
import * as Effect from "effect/Effect"
import { getNodeValue } from "jsonc-parser"
import { readText } from "../../../project/files.js"
import { OWN_FOLDER } from "../../../sinks/project-log.js"
import { HOOK_DATA, HOOK_SCRIPT, type HookData } from "../../coding/hook-data.js"
import type { Notes } from "../command/notes.js"
import type { Layer } from "./layers.js"

/** Claude's names for the agents that the project's toolcrib hook holds. `layers` are the project's settings. */
export function heldAgents(root: string, layers: readonly Layer[]): Effect.Effect<readonly string[]> {
  const isHooked = layers.some((layer) => {
    const hooks = layer.at("hooks", "PreToolUse")
    return hooks && JSON.stringify(getNodeValue(hooks)).includes(`${OWN_FOLDER}/${HOOK_SCRIPT}`)
  })
  if (!isHooked || layers.some((layer) => layer.at("disableAllHooks")?.value === true))
    return Effect.succeed([])
  return readText(join(root, OWN_FOLDER, HOOK_DATA)).pipe(
    Effect.flatMap((text = "") =>
      Effect.try(() => {
        const { policy, notes }: HookData = JSON.parse(text)
        return policy.mode === "observe" ? [] : Object.keys((notes.claude as Notes).agents)
      }),
    ),
    Effect.orElseSucceed(() => []),
  )
}
