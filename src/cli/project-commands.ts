import { type Command, Option } from "commander"
import type { GlobalOptions, Run } from "./run.js"

export function addProjectCommands(program: Command, run: Run): void {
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
}
