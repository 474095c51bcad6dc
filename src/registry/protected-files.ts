import type { ProtectedFiles } from "../runtime/policy-data.js"

export const CONFIG_NAME = "toolcrib.config.ts"
export const DEFAULT_OUT = "generated"

const ANYWHERE = [
  ...[CONFIG_NAME, ".toolcrib", "node_modules", ".mcp.json"],
  // All of .git, since several of its files can point git to other hooks.
  ...[".git", ".gitconfig", ".config/git", ".githooks", ".husky"],
  ...[".agents", ".claude", ".claude.json", ".codex", ".copilot", ".cursor", ".gemini", ".opencode"],
  ...["opencode.json", "opencode.jsonc", "tui.json", "tui.jsonc", ".config/opencode"],
  ...[".github/agents", ".github/copilot", ".github/hooks", ".github/mcp.json", ".vscode/mcp.json"],
  ...[".github/extensions", ".github/lsp.json"],
]

const EXCEPT = [".claude/plans/*.md", ".claude/projects/*/memory/*.md"]

/** What decides the grants of a policy with this `out`. `project` is its own files, the config first. */
export function protectedFiles(
  out = DEFAULT_OUT,
  project: readonly string[] = [CONFIG_NAME, ...generatedIn(out)],
): ProtectedFiles {
  // A compiled copy of the generated module counts too.
  const compiled =
    /([^/]*[^/.])\/*$/
      .exec(out)
      ?.slice(1)
      .map((folder) => `${folder}/agents.ts`) ?? []
  return { anywhere: [...ANYWHERE, ...compiled].sort(), project, except: EXCEPT }
}

/** Files beside the config that are settings to one of these hosts. Gemini loads .env into its own process, and its hook's. */
export function settingsBesideConfig(hosts: readonly string[]): readonly string[] {
  return hosts.includes("gemini") ? [".env"] : []
}

/** A folder of the default name is toolcrib's as a whole. Any other may hold the application too. */
export function generatedIn(out: string): readonly string[] {
  return out.split("/").at(-1) === DEFAULT_OUT ? [out] : [`${out}/agents.ts`, `${out}/servers`]
}
