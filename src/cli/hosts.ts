import { claude } from "../hosts/claude/host.js"
import type { Host } from "../hosts/host.js"

/** The hosts that commands serve. Where a command can take only one, the earlier wins. */
export const HOSTS: readonly Host[] = [claude]
