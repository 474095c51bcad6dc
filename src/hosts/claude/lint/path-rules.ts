import { existsSync } from "node:fs"
import { join } from "node:path"
import { warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import type { RulePlace } from "./permission-rules.js"
import { dead, skipped, use, type Verdict } from "./report.js"

/** Claude checks paths against Read and Edit rules alone. */
const PATH_RULES = new Map([
  ...["Read", "Glob", "Grep"].map((tool) => [tool, "Read"] as const),
  ...["Edit", "MultiEdit", "NotebookEdit", "Write"].map((tool) => [tool, "Edit"] as const),
])

/** A rule on one of these is about changing the file. One on Grep or Glob need not be about reading it. */
const SAME_AS_EDIT = ["Write", "MultiEdit"]

/** A relative path that stays in the project, and is not all of it. */
const PART_OF_PROJECT = /^(?![/~$]|[A-Za-z]:|(\.\/)?(\.\.(\/|$)|\*\*$|\*\*\/\*$)|\.\/?$)/

/** Folders at the top of a disk. A project may come to have one of the second kind. */
const OF_THE_SYSTEM = /^\/(home|Users|root|etc|usr|proc|sys|nix|mnt|Volumes|System|Applications)\//
const MAYBE_OF_THE_SYSTEM = /^\/(tmp|var|opt|dev|srv|private)\//

/** Credentials that live in a user's home. */
const OF_THE_HOME =
  /^(?:\.\/|\*\*\/)?((\.(?:ssh|aws|gnupg|kube|azure|netrc|git-credentials|docker\/config\.json|config\/(?:gcloud|gh)))(?:\/.*)?)$/

const VARIABLE = /^\$(?:(HOME|CLAUDE_PROJECT_DIR)|\{(HOME|CLAUDE_PROJECT_DIR)\})(?=\/)/
const REGULAR_EXPRESSION = /^\^|\.[*+]\\\.|\\\.\w+\$$/

export function pathRuleOf(tool: string): string | undefined {
  return PATH_RULES.get(tool)
}

export function judgePath(place: RulePlace, text: string, tool: string, path: string): Verdict | undefined {
  const pathTool = pathRuleOf(tool)
  const ruleFor = (other: string): string => `${pathTool}(${other})`
  const [, argument] = /^file_path:\s*(.+)/s.exec(path) ?? []
  if (argument) return dead(text, "a path takes no argument's name", use(ruleFor(argument)))
  if (path.includes(":*") && tool !== "Grep") {
    const wildcard = /\.[^/]+:\*/.test(path) ? "*" : "/**"
    return skipped(text, '":*" is for Bash', use(ruleFor(path.replace(/\/?:\*/g, wildcard))))
  }
  if (place.list !== "allow" && /^[a-z_]{2,}:\s*\S/.test(path)) return undefined
  if (tool !== pathTool) {
    const verdict = dead(text, `Claude checks paths against ${pathTool} rules only`, use(ruleFor(path)))
    return SAME_AS_EDIT.includes(tool) ? { ...verdict, rewrite: ruleFor(path) } : verdict
  }
  if (/\{[^{},]*,[^{}]*\}/.test(path))
    return dead(text, "Claude reads braces as part of one name", "Write one rule for each name.")
  if (REGULAR_EXPRESSION.test(path))
    return dead(
      text,
      "a path is no regular expression",
      `Write it as in .gitignore, such as ${quote(ruleFor("*.pem"))}.`,
    )
  if (place.list === "allow" && !place.inSkill && tool === "Read" && PART_OF_PROJECT.test(path))
    return warning(
      `${quote(text)} does not confine reading: the whole project stays readable`,
      "Deny the paths that must not be read.",
    )
  return judgeStart(place, text, path, ruleFor)
}

/** Whether the path starts where its author thinks. */
function judgeStart(
  { list, rules, nearby = [], root, isUsers, inSkill }: RulePlace,
  text: string,
  path: string,
  ruleFor: (path: string) => string,
): Verdict | undefined {
  const variable = inSkill ? null : VARIABLE.exec(path)
  if (variable) {
    const start = variable.includes("HOME") ? "~" : isUsers ? "." : ""
    const rule = ruleFor(path.replace(VARIABLE, start))
    const verdict = dead(text, "Claude expands no variable in a rule", use(rule))
    // The working directory need not be the project's folder.
    return start === "." ? verdict : { ...verdict, rewrite: rule }
  }

  const [, top] = OF_THE_SYSTEM.exec(path) ?? MAYBE_OF_THE_SYSTEM.exec(path) ?? []
  if (top && !existsSync(join(root, top))) {
    const rewrite = ruleFor(`/${path}`)
    const why = 'a path that starts with one "/" is relative, and an absolute one takes two'
    if (OF_THE_SYSTEM.test(path)) return { ...dead(text, why, use(rewrite)), rewrite }
    const hint = `Use ${quote(rewrite)}, or ${quote(ruleFor(`.${path}`))} for the project's own.`
    return warning(`${quote(text)} may have no effect: ${why}`, hint)
  }

  const [, inHome, secret] = (list !== "allow" && OF_THE_HOME.exec(path)) || []
  if (!secret || existsSync(join(root, secret))) return undefined
  const starts = ["~/", "~/**/", "//**/"].map((start) => ruleFor(start + secret).slice(0, -1))
  const guardsHome = (rule: string): boolean => starts.some((start) => rule.startsWith(start))
  return rules.some(guardsHome) || nearby.some(guardsHome)
    ? undefined
    : warning(
        `${quote(text)} does not guard ~/${secret}: it matches only inside the project`,
        `Add ${quote(ruleFor(`~/${inHome}`))}.`,
      )
}
