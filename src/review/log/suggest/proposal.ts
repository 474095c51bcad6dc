// An agent as a suggestion has it: its fields as plain data, in which roles and drafted lists carry their marks.

import type { AgentSpec, Policy } from "../../../dsl/policy.js"
import { declaredBy } from "../../../registry/does.js"
import { indexOf } from "../../../registry/registry-data.js"
import { roleOf } from "../../../registry/role.js"
import { isRecord } from "../../../runtime/lists.js"
import { EVERY_TOOL } from "../../../runtime/policy-data.js"
import { quote } from "../../../runtime/text.js"
import { hasSandbox } from "../../../sandbox/terms.js"
import type { Entry } from "./draft.js"
import type { Access, Evidence } from "./evidence.js"
import { PathDraft } from "./path-draft.js"

const ACCESSES: readonly Access[] = ["read", "write"]

export class MarkedList {
  constructor(
    readonly entries: readonly Entry<unknown>[],
    readonly isRole: boolean = false,
  ) {}
}

export interface Proposal {
  readonly fields: Readonly<Record<string, unknown>>
  readonly notes: readonly string[]
}

/** What goes into a proposal. */
export interface Choice {
  readonly tools: readonly Entry[]
  /** `undefined` leaves the field out. */
  readonly subagents: readonly Entry[] | undefined
  /** May it get `files`, if it has none? */
  readonly addsFiles: boolean
}

/** The agent that a proposal's code declares. */
export function specOf(value: unknown): unknown {
  if (value instanceof MarkedList) {
    const values = value.entries.map((entry) => entry.value)
    return value.isRole ? roleOf(values as string[]) : values
  }
  if (!isRecord(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, specOf(inner)]))
}

export function propose(
  policy: Policy,
  spec: AgentSpec,
  evidence: ReadonlyMap<string, Evidence>,
  { tools: called, subagents, addsFiles }: Choice,
): Proposal {
  const index = indexOf(policy.registry)
  const notes: string[] = []
  const tools = [...called, ...keptForFiles(policy, spec, called, notes)]
  const ids = [...new Set([...tools.map(({ value }) => value), ...(subagents?.length ? index.starters : [])])]
  const used = ids.flatMap((id) => evidence.get(id) ?? [])
  const isOptional = ({ value }: Entry): boolean =>
    !spec.role.has(value) && spec.mayEnable?.has(value) === true
  const role = (entries: readonly Entry[]) => (entries.length > 0 ? new MarkedList(entries, true) : undefined)
  const keptLimits = (limits: AgentSpec["limits"] = {}): Record<string, Record<string, unknown>> => {
    const onEvery = Object.entries(limits[EVERY_TOOL] ?? {}).filter(([argument]) =>
      ids.some((id) => index.tools.get(id)?.spec.args?.includes(argument) ?? true),
    )
    return Object.fromEntries([
      [EVERY_TOOL, Object.fromEntries(onEvery)],
      ...ids.map((id) => [id, { ...limits[id] }]),
    ])
  }

  const limits = keptLimits(spec.limits)
  // An agent file enforces tool names only.
  for (const { tool, limits: drafts, unloggedArguments } of spec.agentFile ? [] : used) {
    for (const [argument, { kind, draft, present }] of drafts) {
      const keeps = unloggedArguments.has(argument)
      if (keeps)
        notes.push(
          `The log lacks ${quote(argument)} of some calls of ${quote(tool.id)}, so it is not narrowed.`,
        )
      if ((keeps && !present) || (kind === "commands" && index.tools.get(tool.id)?.spec.does?.opaque))
        continue
      const limit = { [kind]: new MarkedList(draft.entries(keeps)) }
      limits[tool.id] = {
        ...limits[tool.id],
        [argument]: present && "optional" in present ? { optional: limit } : limit,
      }
    }
  }

  const fields = {
    ...spec,
    role: new MarkedList(
      tools.filter((entry) => !isOptional(entry)),
      true,
    ),
    mayEnable: role(tools.filter(isOptional)),
    subagents: subagents && new MarkedList(subagents),
    confirm: role(ids.filter((id) => spec.confirm?.has(id)).map((value) => ({ value, refused: false }))),
    ...confinement(spec, used, addsFiles && !spec.agentFile, notes),
    limits: withoutEmpty(limits),
    confirmUnless: withoutEmpty(keptLimits(spec.confirmUnless)),
  }
  return {
    fields: Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
    notes,
  }
}

function withoutEmpty(byTool: Record<string, object>): object | undefined {
  const entries = Object.entries(byTool).filter(([, limits]) => Object.keys(limits).length > 0)
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}

/** `files` must stay to bound a local server, and compiles only beside a tool that it binds. */
function keptForFiles(policy: Policy, spec: AgentSpec, called: readonly Entry[], notes: string[]): Entry[] {
  const index = indexOf(policy.registry)
  const local = (ids: readonly string[]) =>
    ids.flatMap((id) => index.tools.get(id) ?? []).filter(({ source }) => source.local)
  const boundAmong = (tools: ReturnType<typeof local>) =>
    (["reads", "searches", "writes", "shell"] as const).flatMap((use) =>
      tools.filter((tool) => declaredBy(tool)[use]),
    )
  const kept = local(called.map(({ value }) => value))
  const hasServer = kept.some(({ source }) => source.server !== undefined)
  if (!spec.files || !hasSandbox(spec) || !hasServer || boundAmong(kept).length > 0) return []
  const [bound] = boundAmong(local([...spec.role.tools, ...(spec.mayEnable?.tools ?? [])]))
  if (!bound) return []
  notes.push(`${quote(bound.id)} is unused, and stays since files must bind a tool.`)
  return [{ value: bound.id, refused: false }]
}

/** `files` and `sandbox`. The log does not show the files that a command or a local server touches. */
function confinement(
  spec: AgentSpec,
  used: readonly Evidence[],
  addsFiles: boolean,
  notes: string[],
): { readonly files: object | undefined; readonly sandbox: unknown } {
  const programs = used.filter(
    ({ tool: { does, source } }) => (does.shell ?? source.server) !== undefined && source.local !== false,
  )
  const shells = programs.filter(({ tool }) => tool.does.shell)
  const what =
    shells.length === 0
      ? "servers"
      : programs.some(({ tool }) => tool.source.server)
        ? "commands and servers"
        : "commands"
  const isSandboxed = hasSandbox(spec) && programs.some(({ hasRun }) => hasRun)
  const sandbox = programs.length > 0 ? spec.sandbox : undefined
  const accesses = ACCESSES.filter((access) => used.some(({ paths }) => paths[access]))
  const unlogged = accesses.filter((access) => used.some(({ unloggedPaths }) => unloggedPaths.has(access)))
  const hasFiles = spec.files
    ? (hasSandbox(spec) ? programs : shells).length + accesses.length > 0
    : addsFiles && !isSandboxed && accesses.length > unlogged.length
  for (const access of unlogged)
    notes.push(`The log lacks some paths that it would ${access}, so files.${access} is not narrowed.`)
  if (!hasFiles) return { files: undefined, sandbox }

  const files: Record<string, unknown> = { read: undefined, write: undefined, ...spec.files }
  for (const access of ACCESSES) {
    const drafts = used.flatMap(({ paths }) => paths[access] ?? [])
    files[access] = new MarkedList(
      PathDraft.merge(drafts, spec.files?.[access] ?? ["**"], unlogged.includes(access) || isSandboxed),
    )
  }
  if (isSandboxed)
    notes.push(`files also binds its ${what}, and the log lacks what they touch, so it is not narrowed.`)
  else if (
    !hasSandbox(spec) &&
    !spec.sandbox &&
    // A server that it holds must not take a shell that it was refused out of the sandbox.
    (shells.length > 0 ? shells : programs).some(
      ({ tool }) => spec.role.has(tool.id) || spec.mayEnable?.has(tool.id),
    )
  ) {
    notes.push(
      `Its ${what} run unconfined, as they do today. Remove sandbox: "external" to hold them to files.`,
    )
    return { files, sandbox: "external" }
  }
  return { files, sandbox }
}
