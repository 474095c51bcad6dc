import { keysMeant } from "../../../review/likely-typo.js"
import { isRecord } from "../../../runtime/lists.js"
import { quoteAll } from "../../../runtime/text.js"
import { hasBrokenGuard } from "../project/hook-shape.js"

/** What a setting must be. With anything else, Claude Code 2.1.358 ignores the whole file. */
export interface Shape {
  readonly expected: string
  readonly fits: (value: unknown) => boolean
}

const isText = (value: unknown): boolean => typeof value === "string"
const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every(isText)
const oneOf = (...values: readonly unknown[]): Shape => ({
  expected: values.length === 1 ? quoteAll(values) : `one of ${quoteAll(values)}`,
  fits: (value) => values.includes(value),
})

const text: Shape = { expected: "a string", fits: isText }
const texts: Shape = { expected: "a list of strings", fits: isTexts }
const flag: Shape = { expected: "true or false", fits: (value) => typeof value === "boolean" }
const object: Shape = { expected: "an object", fits: isRecord }
const rules: Shape = { expected: "a list of rules", fits: Array.isArray }
const servers: Shape = { expected: "a list of names", fits: (value) => isText(value) || Array.isArray(value) }
const anything: Shape = { expected: "anything", fits: () => true }

/** The settings that projects commonly hold. Claude has many more, which lint leaves alone. */
export const SETTINGS: ReadonlyMap<string, Shape> = new Map(
  Object.entries({
    agent: text,
    alwaysThinkingEnabled: flag,
    apiKeyHelper: text,
    autoMemoryEnabled: flag,
    availableModels: texts,
    cleanupPeriodDays: { expected: "a whole number", fits: Number.isInteger },
    companyAnnouncements: texts,
    disableAllHooks: flag,
    disabledMcpjsonServers: servers,
    enableAllProjectMcpServers: { ...flag, fits: (value) => value === null || flag.fits(value) },
    enabledMcpjsonServers: servers,
    enabledPlugins: object,
    env: object,
    hooks: {
      expected: "PreToolUse and PermissionRequest as lists of { matcher, hooks: [{ type, ... }] }",
      fits: (value) => !isRecord(value) || !hasBrokenGuard(value),
    },
    includeCoAuthoredBy: flag,
    includeGitInstructions: flag,
    language: text,
    model: text,
    outputStyle: text,
    permissions: object,
    plansDirectory: text,
    respectGitignore: flag,
    sandbox: object,
    spinnerTipsEnabled: flag,
    statusLine: {
      expected: 'an object with a "type"',
      fits: (value) => isRecord(value) && isText(value.type),
    },
    verbose: flag,
    worktree: object,
  } satisfies Record<string, Shape>),
)

/** Every key of `permissions`. */
export const PERMISSIONS: ReadonlyMap<string, Shape> = new Map(
  Object.entries({
    allow: rules,
    ask: rules,
    deny: rules,
    additionalDirectories: texts,
    blockFileToolReadsOutsideWorkingDirectories: flag,
    blockReadsExemptPaths: anything,
    blockReadsOutsideWorkingDirectories: flag,
    blockWritesOutsideWorkingDirectories: flag,
    defaultMode: oneOf("default", "manual", "acceptEdits", "plan", "dontAsk", "auto", "bypassPermissions"),
    denyInsteadOfPrompting: flag,
    disableAutoMode: oneOf("disable"),
    disableBypassPermissionsMode: oneOf("disable"),
    webFetchAllowRulesSkipAsk: flag,
    workingDirectoriesAsGiven: anything,
    workingDirectoriesExclude: anything,
  }),
)

/** The key of `permissions` that was meant by what people write. */
export const permissionKeyFor = keysMeant({
  ...Object.fromEntries([...PERMISSIONS.keys()].map((key) => [key, []])),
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
