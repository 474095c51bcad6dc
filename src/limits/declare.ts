import type { Limit } from "../runtime/policy-data.js"

/**
 * A shell command line in which every command is one of these. A last ` *` allows further arguments.
 *
 * @example
 * ```ts
 * import { commands } from "toolcrib"
 *
 * const limits = { Bash: { command: commands(["git status", "git diff *", "head *"]) } }
 * ```
 */
export function commands(allowed: readonly string[]): Limit {
  return Object.freeze({ commands: allowed })
}

/** A path, or a list of paths, that leads to somewhere these globs match. */
export function paths(globs: readonly string[], options?: { readonly except?: readonly string[] }): Limit {
  return Object.freeze({ ...options, paths: globs })
}

/** An http or https URL on one of these hosts. `*.example.com` stands for the subdomains. */
export function domains(hosts: readonly string[]): Limit {
  return Object.freeze({ domains: hosts })
}

/** Exactly one of these values, or a list of them. */
export function oneOf(values: readonly (string | number | boolean)[]): Limit {
  return Object.freeze({ oneOf: values })
}
