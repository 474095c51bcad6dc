import { dirname, join } from "node:path"
import { programAt, runtimeEntry } from "../limits/shell/sandbox-needs.js"
import { READ_SCRIPT } from "./launcher.js"

export interface Isolation {
  /** Runs `READ_SCRIPT` with no other process, no Unix socket, and no network but the domains. */
  readonly line: string
  /** What that line must be able to read. */
  readonly needs: readonly string[]
  end(): Promise<void>
}

/**
 * sandbox-runtime is given no paths. In 0.0.78 it reads one with a bracket as a glob, shares a writable temporary folder
 * among all sandboxes, and lets a write to a hidden folder seem to succeed.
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
  return {
    line: await manager.wrapWithSandbox(READ_SCRIPT, "/bin/sh"),
    needs: [join(dirname(runtimeEntry()), "../vendor"), ...sockets.filter((path) => path !== undefined)],
    end: () => manager.reset(),
  }
}
