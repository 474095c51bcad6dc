// Skills and commands. Their `allowed-tools` holds permission rules, and approves calls: it takes no tool away.

import { basename, dirname } from "node:path"
import { positionsIn } from "../../../project/positions.js"
import { keysMeant, spelledAlike } from "../../../review/likely-typo.js"
import { error } from "../../../review/lint.js"
import { endsMidLine } from "../project/agent-file.js"
import { CLAUDE_FOLDER, kindOf, SKILL_FILE } from "../project/folder.js"
import { entriesUnder, fieldOf, readFrontMatter } from "../project/front-matter.js"
import { hasBrokenGuard } from "../project/hook-shape.js"
import type { ClaudeNames } from "../project/names.js"
import {
  addEntries,
  beforeComment,
  judgeListShape,
  judgeSplit,
  type KeyRules,
  lintKeys,
  type Page,
} from "./fields.js"
import { RuleJudge } from "./permission-rules.js"
import type { Report } from "./report.js"

const LISTS = { "allowed-tools": "allow", "disallowed-tools": "deny", disallowedTools: "deny" } as const

const keyMeantBy = keysMeant({
  "allowed-tools": ["tools"],
  "disallowed-tools": ["deniedTools", "blockedTools", "forbiddenTools"],
  "disable-model-invocation": [],
})

const KEYS: KeyRules = {
  // Claude Code 2.1.358 reads an agent's spelling of this one key too.
  meantBy: (key) => (key === "disallowedTools" ? key : keyMeantBy(key)),
  // Whoever wrote "tools" may have meant a limit, and would get an approval.
  isCertain: spelledAlike,
}

/** A line that sets one of these keys. Front matter without any is none of lint's business. */
const PERMISSION_KEY = /^[ \t]*((dis)?allowed[-_]?tools|disable-model-invocation):/im
const LOST = "Claude reads none of this front matter"

export function lintSkill(
  report: Report,
  file: string,
  text: string,
  names: ClaudeNames,
  root: string,
): void {
  const locate = positionsIn(file, text)
  const read = readFrontMatter(text)
  const misplaced = whyNotLoaded(file)
  if (misplaced !== undefined) {
    const meant =
      misplaced !== "" && read && /^(name|description|allowed-tools):/m.test(text.slice(0, read.end))
    const verdict = error("Claude does not load this file as a skill", misplaced)
    report.add(locate(0), meant ? verdict : { ...verdict, severity: "note" })
    return
  }

  // Further down, such a line is an example in a skill about skills.
  const [head = ""] = text.split(/^(?:```|#+ )/m, 1)
  if (!read) {
    if (text.includes("\0"))
      report.add(locate(0), error(`${LOST}: it is not UTF-8 text`, "Save it as UTF-8."))
    else if (/^\s*---\s/.test(head) && PERMISSION_KEY.test(head)) {
      const hint = 'Make "---" its first line, with nothing before it, and end lines with LF or CRLF.'
      report.add(locate(0), error(`${LOST}: the file does not start with it`, hint))
    }
    return
  }
  if (read.end !== undefined && endsMidLine(text, read.end)) {
    const [rest = ""] = text.slice(read.end + 1).split(/^---/m, 1)
    if (PERMISSION_KEY.test(rest)) {
      const message = 'this "---" ends the front matter, and Claude reads no key after it'
      report.add(locate(read.end), error(message, "Remove or reword it."))
      return
    }
  }
  if (!("fault" in read)) lintFields(report, { text, frontMatter: read, locate }, names, root)
  else if (read.beyondLimit) {
    const message = `toolcrib does not read this front matter: ${read.fault}`
    report.add(locate(read.offset), error(message, "Move the bulk of it into the body."))
  } else if (PERMISSION_KEY.test(read.end === undefined ? head : text.slice(0, read.end))) {
    const hint = 'Write "key: value" on one line, or put the text in quotes and indent its further lines.'
    report.add(locate(read.offset), error(`${LOST}: ${read.fault}`, hint))
  }
}

/** What to do about a file of `.claude/skills` that is no skill. Empty for one that a skill brings along. */
function whyNotLoaded(file: string): string | undefined {
  const [name, folder] = [basename(file), dirname(file)]
  if (kindOf(file) !== "skills") return undefined
  if (basename(folder) === "skills")
    return basename(dirname(folder)) === CLAUDE_FOLDER
      ? `Give it a folder of its own, as ${SKILL_FILE}.`
      : undefined
  if (name === SKILL_FILE) return undefined
  return name.toLowerCase() === SKILL_FILE.toLowerCase() ? `Rename it to ${SKILL_FILE}.` : ""
}

function lintFields(report: Report, page: Page, names: ClaudeNames, root: string): void {
  const { text, frontMatter, locate } = page
  const { values } = frontMatter
  lintKeys(report, page, KEYS)

  if ("allowed-tools" in values && hasBrokenGuard(values.hooks)) {
    const hint = "Give each event a list of { matcher, hooks: [{ type, ... }] }."
    const at = locate(fieldOf(frontMatter, "hooks")?.keyStart ?? 0)
    report.add(at, error("these hooks are malformed, so Claude ignores allowed-tools", hint))
  }

  for (const [key, list] of Object.entries(LISTS)) {
    report.add(locate(fieldOf(frontMatter, key)?.keyStart ?? 0), judgeListShape(key, values[key]))
    const entries = beforeComment(entriesUnder(key, text, frontMatter))
    const judge = new RuleJudge(
      { list, rules: entries.map((entry) => entry.text), root, inSkill: true },
      report,
      names,
    )
    const verdicts = entries.map((entry) => judgeSplit(entry.text) ?? judge.verdictOn(entry.text))
    addEntries(report, page, key, entries, verdicts)
  }
}
