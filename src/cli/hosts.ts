import { claude } from "../hosts/claude/host.js"
import { codex } from "../hosts/codex/host.js"
import { copilot } from "../hosts/copilot/host.js"
import { gemini } from "../hosts/gemini/host.js"
import type { Host } from "../hosts/host.js"
import { opencode } from "../hosts/opencode/host.js"

/** The hosts that commands serve. Where a command can take only one, the earlier wins. */
export const HOSTS: readonly Host[] = [claude, gemini, opencode, codex, copilot]
