import { dirname, join } from "node:path"
import { programAt, runtimeEntry } from "../limits/shell/sandbox-needs.js"
import { READ_SCRIPT } from "./launcher.js"
import { shellWords } from "./quoting.js"

/** What sandbox-runtime gives bubblewrap when it has no paths. */
const ALL_FILES = " --bind / / "

export interface Isolation {
  /** The shell words that run `READ_SCRIPT` on these mounts, with no other process, no Unix socket and no other network. */
  lineFor(mounts: readonly string[]): string
  /** What such a line must be able to read. */
  readonly needs: readonly string[]
  end(): Promise<void>
}

/**
 * sandbox-runtime is given no paths. In 0.0.78 it reads one with a bracket as a glob, shares a writable temporary folder
 * among all sandboxes, and lets a write to a hidden folder seem to succeed. A further bubblewrap around its own would slow
 * every command, so the mounts go into its line. That is why only one version of it is taken.
 */
export async function isolate(allowedDomains: string[]): Promise<Isolation> {
  const { SandboxManager: manager } = await import("@anthropic-ai/sandbox-runtime")
  const bwrapPath = programAt("bwrap") as string
  const config = {
    network: { allowedDomains, deniedDomains: [], strictAllowlist: true },
    filesystem: { disabled: true, denyRead: [], allowWrite: [], denyWrite: [] },
    bwrapPath,
    // It wants both to exist. It runs socat only for domains, and ripgrep only to find paths.
    socatPath: programAt("socat") ?? bwrapPath,
    ripgrep: { command: bwrapPath },
  }
  manager.updateConfig(config)
  const { errors, warnings } = manager.checkDependencies()
  if (errors.length + warnings.length > 0) throw new Error([...errors, ...warnings].join("; "))
  if (allowedDomains.length > 0) await manager.initialize(config)
  const sockets = [manager.getLinuxHttpSocketPath(), manager.getLinuxSocksSocketPath()]
  const parts = (await manager.wrapWithSandbox(READ_SCRIPT, "/bin/sh")).split(ALL_FILES)
  if (parts.length !== 2) throw new Error("sandbox-runtime gave a command line with no place for mounts.")
  return {
    lineFor: (mounts) => parts.join(` ${shellWords(mounts)} `),
    needs: [join(dirname(runtimeEntry()), "../vendor"), ...sockets.filter((path) => path !== undefined)],
    end: () => manager.reset(),
  }
}
