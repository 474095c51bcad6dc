import { createRequire } from "node:module"
import { inspect } from "node:util"
import { Command, CommanderError } from "commander"
import * as Effect from "effect/Effect"
import { Io } from "../project/io.js"
import { addMcpCommands } from "./mcp-commands.js"
import { Output } from "./output.js"
import { addProjectCommands } from "./project-commands.js"
import { addReviewCommands } from "./review-commands.js"
import { type ExitCode, type Run, report } from "./run.js"

const { version }: { version: string } = createRequire(import.meta.url)("../../package.json")

/** Runs the command line. `argv` holds the arguments after the program's name. */
export async function main(argv: readonly string[], io: Io): Promise<ExitCode> {
  const err = new Output(io.stderr, io)
  let code: ExitCode = 0
  const run: Run = async (command) => {
    code = await command.pipe(
      Effect.catch((error) => Effect.sync(() => report(error, err))),
      Effect.provideService(Io, io),
      Effect.runPromise,
    )
  }
  const program = new Command("toolcrib")
    .description("Typed tool permissions for AI agents.")
    .version(version)
    .option("-c, --config <file>", "the config (default: the nearest toolcrib.config.ts)")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => io.stdout.write(text),
      writeErr: (text) => io.stderr.write(text),
      getOutHelpWidth: () => io.stdout.columns ?? 80,
      getErrHelpWidth: () => io.stderr.columns ?? 80,
    })
    .exitOverride()
  // Each command's module is loaded when it runs, so that none pays for another's dependencies.
  for (const add of [addProjectCommands, addMcpCommands, addReviewCommands]) add(program, run, argv)

  try {
    await program.parseAsync(argv, { from: "user" })
    return code
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2
    // A tagged error is told without a stack. Anything else is our own fault.
    err.say(inspect(error))
    return 2
  }
}
