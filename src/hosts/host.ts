import type * as Effect from "effect/Effect"
import type { OutputError, StaleFile } from "../codegen/outputs.js"
import type { Project } from "../project/config.js"
import type { CannotRunError, Finding } from "../project/project-error.js"
import type { Linter } from "../review/lint.js"
import type { Verifier } from "../review/verify.js"
import type { CompiledGrant } from "../runtime/compiled-grant.js"
import type { UnenforceableError } from "../runtime/errors.js"
import type { HostFiles } from "./coding/project-files.js"

/**
 * What the command line asks of a host. Every command loads this object, so a part imports what is slow when it
 * is called.
 */
export interface Host {
  /** As `--host` takes it. */
  readonly name: string
  /** Its files that do not say what the policy says: `check` names them, and `generate` writes them. */
  staleFiles?(project: Project): Effect.Effect<readonly StaleFile[], OutputError>
  /**
   * What holds its plain command to the policy. Asked if the policy's `hosts` name it. Fails for what it cannot enforce,
   * and for anything in the project that lifts the enforcement. Its hook is `hook.ts` or `plugin.ts` in its folder.
   */
  projectFiles?(project: Project): Effect.Effect<HostFiles, OutputError>
  /**
   * For `show`: where the project's files hold this agent, if they do, and what falls short there. It starts with the
   * host's name, as in "claude, as a subagent". Without this, a host that the policy names holds `main`.
   */
  placeOf?(project: Project, agent: string): string | undefined
  /** What `generate` says of it after a change, if the policy's `hosts` name it: the tools that it cannot hide, say. */
  notice?(project: Project): string | undefined
  /** How `toolcrib run` starts it. */
  launch?(launching: Launching): Effect.Effect<Launch, OutputError | UnenforceableError>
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
  /** Finds the project's own copy of the host, for `verify`. Fails if it is not installed. */
  verifier?(project: Project): Effect.Effect<Verifier, CannotRunError>
  /** The same for its command and the project's files, where `verifier` runs a library. Asked if `hosts` name it. */
  commandVerifier?(project: Project): Effect.Effect<Verifier, CannotRunError>
}

export interface Launching {
  readonly project: Project
  readonly grant: CompiledGrant
  /** What the user wrote after `--`. */
  readonly args: readonly string[]
  /** The project's own hook, if the policy's `hosts` name this host. Its files are then up to date. */
  readonly projectHook: string | undefined
  /** Writes a hook for this launch alone, and gives its script. Further files may go in its folder. */
  privateHook(notes?: unknown): string
}

/** It starts in the project's folder, with the user's environment and the agent's name in `AGENT_VARIABLE`. */
export interface Launch {
  readonly command: string
  readonly args: readonly string[]
  readonly env?: Readonly<Record<string, string | undefined>>
  /** What the person must know before it starts. */
  readonly notice?: string | undefined
}

export interface FirstConfig {
  readonly text: string
  /** The agents that it takes over from the host's own files, `of` how many. `init` prefers a config with this. */
  readonly adopted?: { readonly agents: number; readonly of: number; readonly folder: string }
  /** Agent files that only an `init` in `root`, further up, would take over. */
  readonly above?: { readonly files: number; readonly folder: string; readonly root: string }
  /** What the user should know, by heading. */
  readonly findings?: Readonly<Record<string, readonly Finding[]>>
  /** What `generate` will change for the user, in paragraphs. */
  readonly notes?: readonly string[]
}
