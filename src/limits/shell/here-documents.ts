import type { HereDoc } from "unbash"
import { quote } from "../../runtime/text.js"
import type { Matcher } from "./entries.js"

const QUOTED_DELIMITER = /^('\w+'|"\w+"|\\\w+)$/
const SUBSTITUTED_TEXT = /^[\w=-]*"\$\(cat << ?(['"])(\w+)\1\n(.*\n)?\2\n[ \t\n]*\)"$/s
const QUOTED = /'[^']*'|"[^"`]*"|`(?:[^`'"#()]|\(\))*`/g
const QUOTED_OR_COMMENT = new RegExp(`${QUOTED.source}|(?<![^ \t\n])#[^\n]*`, "g")

/** Commands whose input is only data. Without `-F -`, or with `-p` or `-e`, git commit hands it to an editor. */
const READS_DATA = [
  /^(cat|cut|diff|grep|head|jq|tail|tr|wc) /,
  /^git commit(?=.* (-F|--file))( -[anqs]+| --(all|allow-empty|amend|no-verify|quiet|signoff)| -F ?-| --file[ =]-)+ $/,
  /^gh (issue|pr) (comment|create|edit|review) (.* )?(-F |--body-file[ =])- /,
]
const TAKES_CODE_AS_ARGUMENT = /^(bash|node|perl|python3?|ruby|sh|zsh)$/

/** Many programs run their input. Text may reach one only if the list lets it run any code as it is. */
export function mayReadText(words: readonly string[], allows: Matcher): boolean {
  const command = words.map((word) => `${word.replaceAll(" ", "_")} `).join("")
  const [name = ""] = words
  return (
    READS_DATA.some((form) => form.test(command)) ||
    (TAKES_CODE_AS_ARGUMENT.test(name) && allows([name, "*"]))
  )
}

export function refuseHereDocument(document: HereDoc, line: string): string | undefined {
  const { descriptor, delimiter, body, closing, pos, end } = document
  const opening = quote(line.slice(pos, end))
  if (descriptor || !delimiter || !QUOTED_DELIMITER.test(delimiter.text))
    return `${opening} is not written like <<'EOF', with a quoted word of letters, digits and _`
  // Shells differ on where the text starts if the opening line goes on past a line break.
  if (line.indexOf("\n", end) !== body.pos - 1)
    return `the text of ${opening} does not start on the next line; a line takes one here-document`
  if (!closing || (line[closing.end] ?? "\n") !== "\n") return `${opening} has no closing line`
  return refuseBody(body.text, delimiter.value)
}

/** Judges a word like `"$(cat <<'EOF' ... EOF)"`, which is one argument. */
export function refuseSubstitutedText(word: string): string | undefined {
  const [, , delimiter, body = ""] = SUBSTITUTED_TEXT.exec(word) ?? []
  if (!delimiter) return `${quote(word)} is not just "$(cat <<'EOF', lines of text, a line EOF and a line )"`
  // The bash 3.2 that macOS ships looks for the closing ")" as if the text were code, with or without comments.
  const endsThere =
    !/\\\W|\$[({['"]/.test(body) &&
    [QUOTED, QUOTED_OR_COMMENT].every((skipped) => isPaired(body.replace(skipped, "")))
  if (endsThere) return refuseBody(body, delimiter)
  return `the text in "$(cat <<'${delimiter}' ...)" has an unpaired quote or parenthesis, one inside backticks, or shell syntax, which old bash misreads: pass it as a plain quoted argument`
}

function refuseBody(body: string, delimiter: string): string | undefined {
  // Some versions of bash end the text at "EOF)", or join lines before they look for the end.
  const unclear = body
    .split("\n")
    .find((line) => line.trimStart().startsWith(delimiter) || line.endsWith("\\"))
  return (
    unclear && `the here-document's line ${quote(unclear)} starts with its delimiter or ends in a backslash`
  )
}

function isPaired(code: string): boolean {
  let depth = 0
  for (const [mark] of code.matchAll(/[()'"`]/g)) {
    if (mark === "(") depth++
    else if (mark !== ")" || --depth < 0) return false
  }
  return depth === 0
}
