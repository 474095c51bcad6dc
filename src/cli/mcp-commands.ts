import { type Command, InvalidArgumentError } from "commander"
import type { Run } from "./run.js"

const MCP_CONFIG = ["--mcp-config <file>", "the list of servers (default: the nearest .mcp.json)"] as const

export function addMcpCommands(program: Command, run: Run): void {
  program
    .command("sync")
    .description("ask each MCP server for its tools, and write a typed module for it")
    .option("--check", "write nothing, and fail if a server differs from its module")
    .option("--accept", "write even if an agent gains a tool, or a tool that it holds has changed")
    .option(...MCP_CONFIG)
    .option("--out <dir>", "write to <dir>/servers (default: the policy's out, or generated)")
    .option("--timeout <seconds>", "how long each server may take", seconds, 30)
    .action(async (options) =>
      run((await import("./sync.js")).syncCommand({ ...program.opts(), ...options })),
    )

  program
    .command("proxy")
    .description("serve an MCP server over stdio, cut down to an agent's grant")
    .usage("[options] <agent> <server> [-- command...]")
    .argument("<agent>", "an agent of the policy")
    .argument("<server>", "a server of the registry, or one that an openServer stands for")
    .argument("[command...]", "the server's command (default: its entry in .mcp.json)")
    .option("--session <file>", "hold it to a stored session of that agent")
    .option("--ledger <file>", "keep the session's history here, for atMost, until and after")
    .option("--resources", "pass the server's resources, all of them")
    .option("--prompts", "pass the server's prompts, all of them")
    .option(...MCP_CONFIG)
    .action(async (agent: string, server: string, command: string[], options) =>
      run(
        (await import("./proxy.js")).proxyCommand({ ...program.opts(), ...options, agent, server, command }),
      ),
    )
}

function seconds(text: string): number {
  const value = Number(text)
  if (!(value > 0 && value <= 3600)) throw new InvalidArgumentError("Give a number above 0, up to 3600.")
  return value
}
