import { Argument, type Command, Option } from "commander"
import type { Host } from "../hosts/host.js"
import { HOSTS } from "./hosts.js"
import type { GlobalOptions, Run } from "./run.js"

export function addProjectCommands(program: Command, run: Run, argv: readonly string[]): void {
  const globals = (): GlobalOptions => program.opts()

  program
    .command("init")
    .description("write a first config, from a host's agent files if there are any")
    .action(async () => run((await import("./init.js")).initCommand(globals())))

  program
    .command("generate")
    .description("write the generated files")
    .option("-w, --watch", "write them again whenever the config changes")
    .action(async ({ watch }: { watch?: boolean }) =>
      run(
        watch
          ? (await import("./watch.js")).watchCommand(globals())
          : (await import("./generate.js")).generateCommand(globals()),
      ),
    )

  program
    .command("check")
    .description("fail if the policy is wrong or the generated files are stale")
    .action(async () => run((await import("./generate.js")).checkCommand(globals())))

  const launchable = HOSTS.filter((host) => host.launch)
  program
    .command("run")
    .description("start a coding agent, held to one of the policy's agents")
    .usage("<host> [agent] [-- arguments]")
    .addArgument(new Argument("<host>").choices(launchable.map((host) => host.name)))
    .argument("[agent...]", "the agent (default: main), then -- and the host's own arguments")
    .action(async (name: string, words: string[], _flags: unknown, command: Command) => {
      // Commander drops the "--", which alone tells an agent from a prompt.
      const args = argv.includes("--") ? argv.slice(argv.indexOf("--") + 1) : []
      const [agent, stray] = words.slice(0, words.length - args.length)
      if (stray !== undefined) command.error("error: put -- before the host's own arguments")
      const host = launchable.find((each) => each.name === name) as Host
      await run((await import("./launch.js")).launchCommand(host, agent, args, globals()))
    })

  const folders = HOSTS.flatMap((host) => host.lint?.folder ?? [])
  program
    .command("lint")
    .description("check a host's hand-written settings, agents, skills and commands")
    .argument("[path...]", `files or folders (default: the nearest ${folders.join(" and ")})`)
    .addOption(
      new Option("--format <format>", "how to print the findings").choices(["text", "json", "github"]),
    )
    .option("--strict", "fail on warnings too")
    .option("--fix", "apply the hints that are certain")
    .option("--out <dir>", "the folder for generated files, with the synced servers (default: generated)")
    .action(async (paths: string[], _flags: unknown, command: Command) =>
      run((await import("./lint.js")).lintCommand(paths, command.optsWithGlobals())),
    )
}
