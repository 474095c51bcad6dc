// One call of Gemini's, in the registry's terms.

import { isAbsolute, join, resolve } from "node:path"
import { expand } from "brace-expansion"
import { realPath } from "../../limits/fs/real-path.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { isRecord } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import { type Translation, translate, unknownCall } from "../coding/built-ins.js"
import { isFileIn } from "../coding/own-file.js"
import { BUILT_INS, mcpNames, SHELL } from "./names.js"
import { unstamped } from "./stamp.js"

type Input = Readonly<Record<string, unknown>>

export interface Call extends Translation {
  /** The arguments that it must run with, by Gemini's names. */
  readonly input: Input
}

const PATHS = ["file_path", "dir_path"]

export function serverCall(grant: CompiledGrant, name: string, input: Input, context: unknown): Call {
  const known = mcpNames(grant.catalog).find(name)
  // A server that the registry lacks can have a tool of the same name.
  const isIt = isRecord(context) && context.server_name === known?.server && context.tool_name === known?.tool
  return { input, ...(known && isIt ? { calls: [{ tool: known.id, input }] } : unknownCall(name, input)) }
}

export function builtInCall(grant: CompiledGrant, name: string, given: Input, cwd: string): Call {
  const restrictions = grant.restrictionsOn(BUILT_INS[name]?.as?.[0] ?? "")
  const bound = restrictions.flatMap(({ argument, confine }) => (confine ? [] : (argument ?? [])))
  // Gemini drops a leading "@", looks for a missing file elsewhere, and with no folder searches all its workspaces.
  const input: Record<string, unknown> = unstamped(given)
  if (bound.includes("path")) input.dir_path ||= cwd
  // To add lines around a match by itself, it reads whichever file grep's output seems to name.
  if (name === "grep_search" && bound.includes("path")) input.context ??= 0
  // The user's own rules match a path as it is spelt, so it stays where nothing depends on it.
  for (const key of restrictions.length > 0 ? PATHS : [])
    if (typeof input[key] === "string") input[key] = resolve(cwd, input[key])
  const translation = translate(BUILT_INS, name, input)
  const isLimited = restrictions.some(({ field }) => field === "limits" || field === "confirmUnless")
  return { ...translation, input, refusal: translation.refusal ?? detour(name, input, cwd, bound, isLimited) }
}

/** Does it only read a long output of this session, or keep its plan? Both are beside Gemini's transcripts. */
export function isOnOwnNotes(
  name: string,
  { file_path: path }: Input,
  session: string,
  transcript: unknown,
): boolean {
  if (typeof transcript !== "string" || !isAbsolute(transcript)) return false
  const top = join(transcript, "../..")
  const isPlan = isFileIn(join(top, session, "plans"), path, /^\w[\w.-]*\.md$/)
  return name === "read_file"
    ? isPlan || isFileIn(join(top, "tool-outputs", `session-${session}`), path)
    : isPlan && ["write_file", "replace"].includes(name)
}

/** Why Gemini might not do what was judged. */
function detour(
  name: string,
  input: Input,
  cwd: string,
  bound: readonly string[],
  isLimited: boolean,
): string | undefined {
  const paths = PATHS.map((key) => input[key]).filter((path) => typeof path === "string")
  if (paths.some((path) => /%[\da-f]{2}/i.test(`${path} ${realPath(cwd, path)}`)))
    return "Gemini reads a % and two hex digits in a path as another character."
  if (name === SHELL && isLimited && (input.dir_path ?? cwd) !== cwd)
    return "Its commands are limited, and would do something else in another folder. Leave dir_path out."
  // It matches the folders of a pattern without regard to case.
  if (
    name === "glob" &&
    bound.includes("path") &&
    expand(String(input.pattern), { max: 256 }).some(isAbsolute)
  )
    return "Give the folder in dir_path, and a pattern that starts from there."
  // The prompt goes to a model that can fetch.
  const bare = name === "web_fetch" && bound.includes("url") && bareHostIn(String(input.prompt ?? ""))
  return bare ? `Gemini might fetch ${quote(bare)} too. Write it as a whole URL, or leave it out.` : undefined
}

function bareHostIn(prompt: string): string | undefined {
  return prompt
    .split(/\s+/)
    .find((word) => !word.includes("://") && /[\p{L}\d]\.\p{L}{2}|(\.\d+){3}/u.test(word))
}
