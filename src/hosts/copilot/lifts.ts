// What else in a project would keep Copilot from running the hook.

import { existsSync, statSync } from "node:fs"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import { parseTree } from "jsonc-parser"
import { readText } from "../../project/files.js"
import { positionsIn } from "../../project/positions.js"
import { type CannotRunError, type Finding, ProjectError } from "../../project/project-error.js"

/** Copilot reads Claude's too. */
const SETTINGS = [".github/copilot", ".claude"].flatMap((folder) => [
  `${folder}/settings.json`,
  `${folder}/settings.local.json`,
])

/** Where Copilot reads hooks and settings: the top of the git repository, or without one the folder that it starts in. */
export function topOf(root: string): string {
  for (let folder = root; ; folder = dirname(folder)) {
    // In a worktree it is a file. An empty folder of that name is no repository.
    const git = join(folder, ".git")
    if (existsSync(git) && (statSync(git).isFile() || existsSync(join(git, "HEAD")))) return folder
    if (folder === dirname(folder)) return root
  }
}

/** These settings switch off a plugin's hook too. */
export const refuseLifts = Effect.fnUntraced(function* (
  root: string,
): Effect.fn.Return<void, ProjectError | CannotRunError> {
  const findings: Finding[] = []
  for (const file of SETTINGS.map((name) => join(topOf(root), name))) {
    const text = ((yield* readText(file)) ?? "").replace(/^\uFEFF/, " ")
    for (const { children: [key, node] = [] } of parseTree(text)?.children ?? []) {
      const lifts =
        (key?.value === "disableAllHooks" && node?.value) ||
        (key?.value === "disabledHooks" && node?.children?.length)
      if (lifts)
        findings.push({
          ...positionsIn(file, text)(key.offset),
          message: `${key.value} can switch off the hook that holds Copilot to the policy`,
          hint: "Remove it.",
        })
    }
  }
  if (findings.length > 0) return yield* Effect.fail(new ProjectError(findings))
})
