import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { newId, privateFolder, scriptPath } from "../../sandbox/private-folder.js"
import { HOOK_DATA, HOOK_SCRIPT, type HookData, hookScript } from "./hook-data.js"

/** The prebuilt hooks. Asked from the command's bundle too, so it goes by the package's own folder. */
export const HOOKS_FOLDER = fileURLToPath(import.meta.url.replace(/(.*\/dist)\/.*/, "$1/hooks"))

/** Writes a hook for one launch, outside the project, and gives its script. It lasts as long as this process. */
export function privateHook(data: Omit<HookData, "version">): string {
  const folder = scriptPath(privateFolder(), newId())
  mkdirSync(folder)
  writeFileSync(join(folder, HOOK_DATA), JSON.stringify({ version: 1, ...data }))
  writeFileSync(join(folder, HOOK_SCRIPT), hookScript(HOOKS_FOLDER))
  return join(folder, HOOK_SCRIPT)
}
