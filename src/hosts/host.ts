import type * as Effect from "effect/Effect"
import type { OutputError, StaleFile } from "../codegen/outputs.js"
import type { Project } from "../project/config.js"
import type { CannotRunError, Finding } from "../project/project-error.js"
import type { Linter } from "../review/lint.js"
import type { Verifier } from "../review/verify.js"

/**
 * What the command line asks of a host. Every command loads this object, so a part imports what is slow when it
 * is called.
 */
export interface Host {
  /** As `--host` takes it. */
  readonly name: string
  /** Its files that do not say what the policy says: `check` names them, and `generate` writes them. */
  staleFiles?(project: Project): Effect.Effect<readonly StaleFile[], OutputError>
  /** The files and folders that `generate --watch` follows for it, given the config's folder. */
  watched?(folder: string): readonly string[]
  readonly lint?: {
    /** For messages: the folder in which it looks, and the kinds of file that it reads. */
    readonly folder: string
    readonly kinds: readonly string[]
    linter(): Promise<Linter>
  }
  /** What `init` would write in `folder`. Writes nothing. */
  firstConfig?(folder: string): Effect.Effect<FirstConfig, CannotRunError>
  /** Finds the project's own copy of the host, for `verify`. */
  verifier?(project: Project): Effect.Effect<Verifier, CannotRunError>
}

export interface FirstConfig {
  readonly text: string
  /** The agents that it takes over from the host's own files. `init` prefers a config that has some. */
  readonly adopted?: { readonly agents: number; readonly folder: string }
  /** Agent files that only an `init` in `root`, further up, would take over. */
  readonly above?: { readonly files: number; readonly folder: string; readonly root: string }
  /** What the user should know, by heading. */
  readonly findings?: Readonly<Record<string, readonly Finding[]>>
}
