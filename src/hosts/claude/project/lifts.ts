// What else in a project would take the enforcement off.

import { existsSync } from "node:fs"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import { getNodeValue, type Node } from "jsonc-parser"
import { requireText } from "../../../project/files.js"
import { positionsIn } from "../../../project/positions.js"
import type { CannotRunError, Finding } from "../../../project/project-error.js"
import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import { quote } from "../../../runtime/text.js"
import { toolsWith } from "../command/session-settings.js"
import { type Layer, Layers } from "../lint/layers.js"
import { isFileTool, isShellTool } from "../team.js"
import type { AgentFile } from "./agent-file.js"
import { CLAUDE_FOLDER, claudeFilesAt, kindOf } from "./folder.js"
import { fieldOf, readFrontMatter } from "./front-matter.js"

export const SETTINGS_FILE = ".claude/settings.json"
const LOCAL_FILE = ".claude/settings.local.json"

/** These reach the hook, and choose what it is, what it loads or whom it holds. */
const STEERING =
  /^(TOOLCRIB_.*|PATH|NODE_(OPTIONS|PATH|COMPILE_CACHE)|(BASH_)?ENV|BASH_FUNC_.*|(SHELL|BASH)OPTS|(DY)?LD_.*|OPENSSL_(CONF|MODULES|ENGINES)|(CLAUDE|COPILOT|CURSOR)_PROJECT_DIR|CLAUDE_ENV_FILE|CLAUDE_CODE_(SIMPLE|SAFE_MODE|SHELL_PREFIX|GIT_BASH_PATH))$/i
/** An empty value, a switch that is off, and the size of Node's heap. */
const HARMLESS =
  /^(\w+=|CLAUDE_CODE_S(IMPLE|AFE_MODE)=(0|false)|NODE_OPTIONS=\s*(--max[-_](old|semi)[-_]space[-_]size=\d{3,}\s*)+)$/

interface Enforced {
  /** The agents that have a file. */
  readonly held: readonly CompiledGrant[]
  /** Claude's name for the main agent. */
  readonly agent: string | undefined
  readonly mainFile: AgentFile | undefined
  readonly env: Readonly<Record<string, string>>
}

export const liftsIn = Effect.fnUntraced(function* (
  root: string,
  enforced: Enforced,
): Effect.fn.Return<Finding[], CannotRunError> {
  const findings: Finding[] = []
  for (const name of [SETTINGS_FILE, LOCAL_FILE].filter((each) => existsSync(join(root, each)))) {
    const layer = yield* new Layers().read(join(root, name))
    const { fault, locate } = layer.source
    const voiding = layer.faults
      .filter(({ voids }) => voids)
      .map(({ node, verdict }) => ({ ...locate(node.offset), ...verdict }))
    // Claude then loads none of toolcrib's keys. Of the local file, it loads none of what could override them.
    if (name === SETTINGS_FILE) findings.push(...(fault ? [fault] : []), ...voiding)
    for (const [node, message, hint = "Remove it."] of liftsOf(layer, enforced))
      findings.push({ ...locate(node.offset), message, hint })
  }
  const { mainFile, held } = enforced
  if (existsSync(join(root, CLAUDE_FOLDER))) findings.push(...(yield* frontMatterLifts(root, held)))
  const bypassed = mainFile?.values.permissionMode === "bypassPermissions" && bypassing(held)
  return mainFile && bypassed
    ? [...findings, { ...mainFile.at("permissionMode"), message: bypassed[0], hint: bypassed[1] }]
    : findings
})

function* liftsOf(
  layer: Layer,
  { held, agent, env }: Enforced,
): Iterable<[Node, message: string, hint?: string]> {
  const [disabled, wrapper, main] = [
    layer.at("disableAllHooks"),
    layer.at("processWrapper"),
    layer.at("agent"),
  ]
  if (disabled?.value === true)
    yield [disabled, "disableAllHooks switches off the hook that enforces the policy"]
  if (wrapper?.value)
    yield [wrapper, "processWrapper could start Claude without the hook that enforces the policy"]
  if (layer.personal && main && agent !== undefined && main.value !== agent)
    yield [
      main,
      `this agent takes the place of the policy's main, ${quote(agent)}`,
      "Remove it. toolcrib run claude <agent> starts another.",
    ]

  for (const { children: [key, node] = [] } of layer.at("env")?.children ?? []) {
    if (!key || !node) continue
    const [name, value] = [String(key.value), String(node.value)]
    const lifts = Object.hasOwn(env, name)
      ? layer.personal && value !== env[name]
      : STEERING.test(name) && !HARMLESS.test(`${name}=${value}`)
    if (lifts)
      yield [
        key,
        `${quote(name)} in env can change or switch off what enforces the policy`,
        "Remove it. Set it in the command that needs it.",
      ]
  }

  const mode = layer.at("permissions", "defaultMode")
  const bypassed = mode?.value === "bypassPermissions" && bypassing(held)
  if (mode && bypassed) yield [mode, ...bypassed]
  const sandbox = layer.at("sandbox", "enabled")
  if (sandbox?.value === true && toolsWith(held, ({ confine }) => confine).length > 0)
    yield [
      sandbox,
      "an agent's sandbox cannot run within Claude's own",
      'Remove it, or give each agent with files sandbox: "external".',
    ]

  for (const node of layer.at("hooks", "PermissionRequest")?.children ?? []) {
    const approval = approving(getNodeValue(node), held)
    if (approval) yield [node, ...approval]
  }
}

/** Agents, skills and commands can bring hooks too. A skill's last for the rest of the session. */
const frontMatterLifts = Effect.fnUntraced(function* (root: string, held: readonly CompiledGrant[]) {
  const findings: Finding[] = []
  if (askedAbout(held).length === 0) return findings
  for (const file of (yield* claudeFilesAt(root)).filter((each) => kindOf(each) !== "settings")) {
    const text = yield* requireText(file)
    const read = readFrontMatter(text)
    if (!read || "fault" in read) continue
    for (const entry of [Object(read.values.hooks).PermissionRequest ?? []].flat()) {
      const [message, hint] = approving(entry, held) ?? []
      const offset = fieldOf(read, "hooks")?.keyStart ?? 0
      if (message && hint) findings.push({ ...positionsIn(file, text)(offset), message, hint })
    }
  }
  return findings
})

function askedAbout(held: readonly CompiledGrant[]): readonly string[] {
  return toolsWith(held, ({ code }) => code === "needs-approval")
}

/** For one entry under `hooks.PermissionRequest`. */
function approving(
  entry: unknown,
  held: readonly CompiledGrant[],
): [message: string, hint: string] | undefined {
  const { matcher, hooks } = Object(entry)
  const tool = askedAbout(held).find((each) => {
    const aliases = held[0]?.catalog.find(each)?.source.aliases ?? {}
    const former = Object.keys(aliases).filter((alias) => aliases[alias] === each)
    return [each, ...former].some((name) => matches(String(matcher ?? ""), name))
  })
  if (!tool || [hooks].flat().every((hook) => hook?.async)) return undefined
  return [
    `this hook can approve ${quote(tool)} in place of a person`,
    'Give it a matcher for other tools, or "async": true if it only notifies.',
  ]
}

/** Claude takes a matcher for a list of names, or else for a regular expression. */
function matches(matcher: string, tool: string): boolean {
  if (/^[\w |,-]+$/.test(matcher)) return matcher.split(/[|,]/).some((name) => name.trim() === tool)
  try {
    return new RegExp(matcher).test(tool)
  } catch {
    // As "*", which is every tool.
    return true
  }
}

/** The hook holds in every mode. But for a tool without bounds, only Claude's prompts guard what lies outside the project. */
function bypassing(held: readonly CompiledGrant[]): [message: string, hint: string] | undefined {
  for (const grant of held) {
    const isFree = (tool: string): boolean =>
      grant.restrictionsOn(tool).every(({ standard, history }) => standard || history)
    const tool = grant.allowed.find(
      (each) => (isFileTool(each) || isShellTool(each) || each === "PowerShell") && isFree(each),
    )
    if (tool)
      return [
        `bypassPermissions lets agent ${quote(grant.name)} use ${tool} anywhere on the machine, unasked`,
        "Remove it, or give that agent files.",
      ]
  }
  return undefined
}
