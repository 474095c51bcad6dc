import { keysMeant, likelyTypo, spelledAlike } from "../../../review/likely-typo.js"
import { warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import { SETTINGS } from "./generated/settings-shape.js"
import { type Verdict, wrongKey } from "./report.js"

/** The key of `permissions` that was meant by what people write. */
const permissionKeyFor = keysMeant({
  ...Object.fromEntries(Object.keys(SETTINGS.permissions?.keys ?? {}).map((key) => [key, []])),
  allow: ["allowed", "allowList", "allowedTools"],
  deny: [
    "denied",
    "denyList",
    "deniedTools",
    "disallow",
    "disallowed",
    "disallowedTools",
    "block",
    "blocked",
  ],
  defaultMode: ["permissionMode"],
})

/** JSON has no comments, so people make them of keys. */
const COMMENT = /^([$_#]|\/\/|comment)/

/** What is wrong with a key that Claude does not know. `within` names its object, and is empty at the top. */
export function judgeKey(within: string, key: string, known: readonly string[]): Verdict | undefined {
  if (COMMENT.test(key)) return undefined
  if (within === "permissions") {
    const meant = permissionKeyFor(key)
    if (meant) return { ...wrongKey(key, `Write ${quote(meant)}.`), rewrite: meant }
    return warning(`unknown key ${quote(key)} in permissions`, 'Rules go under "allow", "ask" and "deny".')
  }
  if (within === "" && key === "mcpServers") return wrongKey(key, "Move the servers to .mcp.json.")
  if (within === "" && key === "agents") return wrongKey(key, "Give each agent a file in .claude/agents.")

  const meant = likelyTypo(key, known)
  if (meant && (meant === "permissions" || spelledAlike(key, meant)))
    return { ...wrongKey(key, `Write ${quote(meant)}.`), rewrite: meant }
  // One letter may be all that tells a newer setting from an older one.
  if (meant)
    return warning(`unknown key ${quote(key)}, which Claude ignores`, `Did you mean ${quote(meant)}?`)
  const nested = within === "" ? permissionKeyFor(key) : undefined
  return nested ? wrongKey(key, `Write it as ${quote(nested)} inside "permissions".`) : undefined
}
