/** Commands that run whatever they are handed, each with the means. */
const LAUNCHERS: readonly (readonly [command: RegExp, means: string])[] = [
  [/^git( -[cC])?$/, "git -c can run one"],
  [/^(timeout( \d+\w?)?|env|xargs|nice|nohup|time|stdbuf|command|sudo)$/, "it runs the command that follows"],
  [/^(bash|sh|zsh|python[\d.]*)( -c)?$/, "-c runs any code"],
  [/^(node|bun|perl|ruby)( -e)?$/, "-e runs any code"],
  [
    /^(npx( -y| --yes)?|bunx|uvx|(npm|pnpm|yarn) (exec|dlx)|(uv|poetry) run)$/,
    "it runs any that it is given",
  ],
  [/^(npm|pnpm|yarn|uv|poetry|deno)$/, "one of its subcommands runs any"],
  [/^make$/, "make --eval can run one"],
  [/^sed$/, "sed's e command can run one"],
]

/** How the scope of a Bash rule lets any program run, if it is such a command with any arguments. */
export function meansToRunAnything(scope: string): string | undefined {
  // After git, a wildcard can be -c wherever the rule goes on.
  const [, command] =
    /^(git(?: -[cC])?)[: ]?\*/.exec(scope) ?? /^(?:\/[\w/]*\/)?([\w. -]+?)[: ]?\*$/.exec(scope) ?? []
  return command && LAUNCHERS.find(([pattern]) => pattern.test(command))?.[1]
}
