import { type Command, Option } from "commander"
import { HOSTS } from "./hosts.js"
import type { Run } from "./run.js"

function format(...choices: string[]): Option {
  return new Option("-f, --format <format>", "how to print it").choices(choices).default(choices[0])
}

function gather(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value]
}

export function addReviewCommands(program: Command, run: Run): void {
  program
    .command("show")
    .description("show who holds what")
    .argument("[agent]", "only this agent, in full")
    .addOption(format("text", "json", "markdown", "html"))
    .action(async (agent: string | undefined, _, command: Command) =>
      run((await import("./show.js")).showCommand(agent, command.optsWithGlobals())),
    )

  program
    .command("explain")
    .description("say whether an agent may call a tool, and why")
    .argument("<agent>")
    .argument("<tool>", "an id, its mcp__server__tool spelling or an alias")
    .option("--input <json>", "the arguments of the call")
    .option("--context <json>", "the values of the session's context")
    .option("--level <file>", "a level as JSON; repeat it, top first", gather)
    .option("--connected <app>", "an app with an active connection; repeat it for more", gather)
    .addOption(format("text", "json"))
    .action(async (agent: string, tool: string, _, command: Command) =>
      run((await import("./explain.js")).explainCommand(agent, tool, command.optsWithGlobals())),
    )

  program
    .command("diff")
    .description("say who gains and loses what since a commit; fail on any gain")
    .argument("[git-ref]", "the commit to compare with", "HEAD")
    .addOption(format("text", "json", "markdown"))
    .action(async (ref: string, _, command: Command) =>
      run((await import("./diff.js")).diffCommand(ref, command.optsWithGlobals())),
    )

  program
    .command("log")
    .description("say what was refused, what was never used, and what today's config would change")
    .argument("[file...]", "decision logs (default: .toolcrib/decisions.jsonl beside the config)")
    .option("--suggest", "also print the config that would cover what each agent did")
    .addOption(format("text", "json", "html"))
    .action(async (files: string[], _, command: Command) =>
      run((await import("./log.js")).logCommand(files, command.optsWithGlobals())),
    )

  const verifiable = HOSTS.filter((host) => host.verifier).map((host) => host.name)
  program
    .command("verify")
    .description("compare each grant with what an installed host shows")
    .argument("[agent...]", "only these agents")
    .addOption(
      new Option(
        "--host <host>",
        `the host to run (default: the policy's hosts, or ${verifiable[0]})`,
      ).choices(verifiable),
    )
    .addOption(format("text", "json"))
    .action(async (agents: string[], _, command: Command) =>
      run((await import("./verify.js")).verifyCommand(agents, command.optsWithGlobals())),
    )
}
