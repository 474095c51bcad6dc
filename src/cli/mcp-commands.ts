import type { Command } from "commander"

export function addMcpCommands(_program: Command): void {}
