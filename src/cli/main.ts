#!/usr/bin/env node
import { createRequire } from "node:module"
import { Command, Option } from "commander"
import { addMcpCommands } from "./mcp-commands.js"
import { addReviewCommands } from "./review-commands.js"
import { type GlobalOptions, run } from "./run.js"

// Each command's module is loaded when it runs, so that none pays for another's dependencies.

const { version }: { version: string } = createRequire(import.meta.url)("../../package.json")

const program = new Command("toolcrib")
  .description("Typed tool permissions for AI agents.")
  .version(version)
  .option("-c, --config <file>", "the config (default: the nearest toolcrib.config.ts)")
  .configureHelp({ showGlobalOptions: true })
  .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : 2))

const globals = (): GlobalOptions => program.opts()

program
  .command("init")
  .description("write a first config, from .claude/agents if there is one")
  .action(async () => run((await import("./init.js")).initCommand(globals())))

program
  .command("generate")
  .description("write the generated files")
  .option("-w, --watch", "write them again whenever the config changes")
  .action(async ({ watch }: { watch?: boolean }) => {
    const command = watch
      ? (await import("./watch.js")).watchCommand
      : (await import("./generate.js")).generateCommand
    await run(command(globals()))
  })

program
  .command("check")
  .description("fail if the policy is wrong or the generated files are stale")
  .action(async () => run((await import("./generate.js")).checkCommand(globals())))

program
  .command("lint")
  .description("check hand-written Claude Code settings and agent files")
  .argument("[path...]", "files or folders (default: the nearest .claude)")
  .addOption(new Option("--format <format>", "how to print the findings").choices(["text", "json"]))
  .option("--strict", "fail on warnings too")
  .option("--out <dir>", "the folder for generated files, with the synced servers (default: generated)")
  .action(async (paths: string[], _flags: unknown, command: Command) =>
    run((await import("./lint.js")).lintCommand(paths, command.optsWithGlobals())),
  )

addMcpCommands(program)
addReviewCommands(program)

// A reader that has had enough, such as head, is no fault, and does not change the command's exit code.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exit(2)
})
// There is nowhere left to tell of this one.
process.stderr.on("error", () => {})

await program.parseAsync().catch((error: unknown) => {
  console.error(error)
  process.exitCode = 2
})
