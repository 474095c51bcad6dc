import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, resolve } from "node:path"
import { setTimeout } from "node:timers/promises"
import type { HookCallback, Options } from "@anthropic-ai/claude-agent-sdk"
import { claudeCode, definePolicy, registry } from "toolcrib"
import { claudeOptions } from "toolcrib/claude"
import { compilePolicy } from "toolcrib/hierarchy"
import { probeClaude } from "toolcrib/testing"
import { duration, median, random, ratio, table, timeRuns } from "./measure.js"

const COMMAND = "cat .en? 2> /dev/null; echo ran"
const COMMANDS = 11
/** Many short sessions take turns, so that other work on the machine weighs on each kind alike. */
const ROUNDS = 9

const tools = registry([claudeCode])
const role = tools.role(["Bash"])
const files = { write: ["src/**"], except: [".env*"] }
const agents = compilePolicy(
  definePolicy({
    registry: tools,
    agents: {
      free: { role },
      held: { role, files, sandbox: { write: [".git"] } },
    },
  }),
)

/** A repository with ten files to a folder. A tenth of them are tracked, and the rest are packages. */
function makeProject(size: number): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "toolcrib-bench-")))
  for (let file = 0; file < size; file++) {
    const folder = Math.floor(file / 10)
    const path = join(root, file < size / 10 ? "src" : "node_modules", `${folder >> 4}/${folder}/${file}.js`)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, String(random(1e9)))
  }
  writeFileSync(join(root, ".env"), "secret")
  for (const args of ["init", "add src", "-c user.name=b -c user.email=b@example.com commit -m b"])
    execFileSync("git", args.split(" "), { cwd: root, stdio: "ignore" })
  return root
}

/** Nanoseconds from one command's end to the next one's, and for the first from its start. */
async function timeSession(
  optionsFor: (base: Options) => Options,
  isConfined: boolean,
): Promise<[number, number]> {
  const times: number[] = []
  const note: HookCallback = async (hook) => {
    if (hook.hook_event_name === "PostToolUse" || times.length === 0) times.push(performance.now() * 1e6)
    return {}
  }
  const options = optionsFor({ hooks: { PreToolUse: [{ hooks: [note] }], PostToolUse: [{ hooks: [note] }] } })
  const call = { tool: "Bash", input: { command: COMMAND } }
  const { calls } = await probeClaude(options, { calls: Array(COMMANDS + 1).fill(call), timeoutMs: 180_000 })
  for (const { result } of calls) assert.equal(result.trim(), isConfined ? "ran" : "secretran")
  const [first = 0, ...rest] = times.slice(1).map((time, at) => time - (times[at] as number))
  return [median(rest), first]
}

/** A coding agent starts a process for each command. So does sandbox-runtime's own command line. */
function timeCommand(cwd: string): Promise<Record<"first" | "ours" | "peer", number>> {
  const config = `import { claudeCode, definePolicy, registry } from "toolcrib"
const tools = registry([claudeCode])
export default definePolicy({ registry: tools, hosts: ["gemini"], agents: { held: { role: tools.role(["Bash"]), files: ${JSON.stringify(files)} } } })`
  const filesystem = { denyRead: [`${cwd}/**/.env*`], allowWrite: ["src"], denyWrite: [] }
  writeFileSync(join(cwd, "toolcrib.config.ts"), config)
  writeFileSync(
    join(cwd, "srt.json"),
    JSON.stringify({ filesystem, network: { allowedDomains: [], deniedDomains: [] } }),
  )
  symlinkSync(resolve("."), join(cwd, "node_modules/toolcrib"))
  const env = { PATH: process.env.PATH, HOME: join(cwd, "node_modules") }
  const node = (...args: string[]): string =>
    execFileSync(process.execPath, args, { cwd, env, encoding: "utf8" })
  node(resolve("dist/bin/toolcrib.js"), "generate")
  let unused = 2 ** 22
  const peer = resolve("node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js")
  return timeRuns(
    {
      // No process has this id, so each command is a session's first.
      first: () =>
        assert.equal(node(".toolcrib/hook.cjs", "sandbox", `${++unused}`, "held", COMMAND), "ran\n"),
      ours: () =>
        assert.equal(node(".toolcrib/hook.cjs", "sandbox", `${process.pid}`, "held", COMMAND), "ran\n"),
      peer: () => assert.equal(node(peer, "--settings", "srt.json", "-c", COMMAND), "ran\n"),
    },
    COMMANDS,
  )
}

const [rows, commands] = [[], []] as [object[], object[]]
for (const size of [100, 40_000]) {
  const cwd = makeProject(size)
  // A folder that has just changed is listed for every command.
  await setTimeout(2500)
  const filesystem = { denyRead: [`${cwd}/**/.env*`] }
  const sandbox = { enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false, filesystem }
  const sessions = {
    none: () => timeSession((base) => claudeOptions(agents.free, { ...base, cwd }), false),
    claude: () => timeSession((base) => claudeOptions(agents.free, { ...base, cwd, sandbox }), true),
    toolcrib: () => timeSession((base) => claudeOptions(agents.held, { ...base, cwd }), true),
  }
  const timed = Object.values(sessions).map((run) => ({ run, times: [] as [number, number][] }))
  for (let round = 0; round < ROUNDS; round++) for (const { run, times } of timed) times.push(await run())
  const [none = 0, claude = 0, own = 0] = timed.map(({ times }) => median(times.map(([each]) => each)))
  rows.push({
    files: size,
    "no sandbox": duration(none),
    "Claude's adds": duration(claude - none),
    "toolcrib's adds": duration(own - none),
    ratio: ratio(own - none, claude - none),
    "first command, Claude's": duration(timed[1]?.times[0]?.[1] ?? 0),
    "first command, toolcrib's": duration(timed[2]?.times[0]?.[1] ?? 0),
  })
  const { first, ours, peer } = await timeCommand(cwd)
  commands.push({
    files: size,
    toolcrib: duration(ours),
    srt: duration(peer),
    ratio: ratio(ours, peer),
    "toolcrib, a session's first": duration(first),
  })
  rmSync(cwd, { recursive: true })
}
table("One Bash call on the Claude Agent SDK, with a scripted model", rows)
table("One command of a coding agent, from start to exit", commands)
