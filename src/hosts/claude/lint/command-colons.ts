// Claude reads ":*" as "any arguments" only at the end of a Bash rule. Elsewhere it is a colon and a wildcard,
// which is meant in "npm run test:* --watch" and matches no real command in "git push:* --force".

const WITH_SUBCOMMANDS =
  /^(git|docker|podman|kubectl|helm|terraform|cargo|go|pip3?|npm|brew|apt(-get)?|(gh|aws)( \w+)?|docker compose)( [a-z-]+)?$/

/** A well-known program, alone or with a subcommand, none of which has a colon or a dot. */
export function hasSubcommands(command: string): boolean {
  return WITH_SUBCOMMANDS.test(command)
}

/** No real command has a colon right after this. */
export function takesNoColon(command: string): boolean {
  return /^[\w./-]+$/.test(command) || hasSubcommands(command)
}

/** Programs whose tasks or operands often have one. */
const TAKES_COLON =
  /^(\S*\/)?(yarn|pnpm|bun|nr|rake|rails|artisan|console|composer|gradlew?|mvnw?|nx|turbo|task|mise|make|just|grunt|gulp|heroku|scp|rsync|rclone|chown|curl|wget) [^-]/

/** A program and one word, or anything up to an option. */
const UNLIKELY_COLON = /^\S+ [a-z-]+$| --?[\w-]+$/

/** Nobody writes a longer command before its first argument, and a bound keeps the search linear. */
const COMMAND_AND_COLON = /(?<=^|[|;&])([^|;&:*]{1,200}):\*(?!$)/g

export interface StrayColons {
  /** No real command has a colon there. Otherwise one may. */
  readonly certain: boolean
  /** The scope with " *" in their place. */
  readonly mended: string
}

/** Each ":*" before the end of a Bash scope that seems meant as "any arguments". */
export function strayColonsIn(scope: string): StrayColons | undefined {
  let certain = false
  // Inside quotes, a "|" starts no command and a colon is text.
  const quoted = scope.search(/["']|$/)
  const mended = scope.replace(COMMAND_AND_COLON, (written, before: string, at: number) => {
    if (at + before.length > quoted) return written
    const command = before.trim().replace(/^sudo /, "")
    if (takesNoColon(command)) certain = true
    else if (TAKES_COLON.test(command) || !UNLIKELY_COLON.test(command)) return written
    return `${before.trimEnd()} *`
  })
  return mended === scope ? undefined : { certain, mended }
}
