import type { ProtectedFiles } from "../runtime/policy-data.js"

export const CONFIG_NAME = "toolcrib.config.ts"
export const DEFAULT_OUT = "generated"

const ANYWHERE = [
  // A compiled copy of the generated module counts too.
  ...[CONFIG_NAME, `${DEFAULT_OUT}/agents.ts`, ".toolcrib", "node_modules", ".mcp.json"],
  // All of .git, since several of its files can point git to other hooks.
  ...[".git", ".gitconfig", ".config/git", ".githooks", ".husky"],
  ...[".claude", ".claude.json", ".codex", ".copilot", ".cursor", ".gemini", ".opencode"],
  ...["opencode.json", "opencode.jsonc", ".config/opencode"],
  ...[".github/agents", ".github/copilot", ".github/hooks", ".github/mcp.json", ".vscode/mcp.json"],
].sort()

/** What decides the grants of a policy whose own files are `project`, the config first. */
export function protectedFiles(project: readonly string[] = [CONFIG_NAME, DEFAULT_OUT]): ProtectedFiles {
  return { anywhere: ANYWHERE, project }
}

/** A folder of the default name is toolcrib's as a whole. Any other may hold the application too. */
export function generatedIn(out: string): readonly string[] {
  return out.split("/").at(-1) === DEFAULT_OUT ? [out] : [`${out}/agents.ts`, `${out}/servers`]
}
