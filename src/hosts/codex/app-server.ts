// Only Codex knows what all its layers of settings come to, and which hooks it would run.

import { spawn } from "node:child_process"
import { createInterface } from "node:readline"
import { printable } from "../../runtime/text.js"

const LONGEST_MS = 45_000

export interface ListedHook {
  readonly key: string
  readonly eventName: string
  readonly command?: string
  readonly matcher?: string | null
  readonly async?: boolean
  readonly enabled: boolean
  readonly currentHash: string
  readonly trustStatus: string
}

export interface Setup {
  readonly version: string
  readonly hooks: readonly ListedHook[]
  readonly config: {
    readonly default_permissions?: string | null
    readonly mcp_servers?: Readonly<Record<string, { enabled?: boolean; enabled_tools?: string[] | null }>>
  }
  /** The one that wins comes first. */
  readonly layers: readonly { readonly name: { readonly type: string }; readonly config: unknown }[]
}

/** How a session would be set up that started in `cwd` with these flags. */
export async function setupOf(
  cwd: string,
  env: NodeJS.ProcessEnv,
  flags: readonly string[] = [],
): Promise<Setup> {
  const child = spawn("codex", [...flags, "app-server"], { cwd, env, timeout: LONGEST_MS })
  let said = ""
  child.stderr.on("data", (text) => (said += text))
  child.on("error", ({ code, message }: NodeJS.ErrnoException) => {
    said = code === "ENOENT" ? "it is not installed, or not on PATH." : message
  })
  const closed = new Promise((resolve) => child.on("close", resolve))
  const requests = [
    { method: "initialize", params: { clientInfo: { name: "toolcrib", version: "1" } } },
    { method: "hooks/list", params: { cwds: [cwd] } },
    { method: "config/read", params: { cwd, includeLayers: true } },
  ]
  child.stdin.on("error", () => {})
  child.stdin.write(requests.map((request, id) => `${JSON.stringify({ id, ...request })}\n`).join(""))

  const answers = new Map()
  createInterface(child.stdout).on("line", (line) => {
    const { id, method, result, error } = line.startsWith("{")
      ? JSON.parse(line)
      : ({} as Record<string, never>)
    if (method === undefined && id !== undefined) answers.set(id, result)
    if (error) said = error.message
    if (answers.size === requests.length) child.stdin.end()
  })
  await closed
  const [hello, listed, read] = requests.map((_, id) => answers.get(id))
  if (!hello || !listed || !read)
    throw new Error(`cannot ask "codex" for its settings: ${printable(said.trim().slice(-500))}`)
  return { version: /\/([\d.]+)/.exec(hello.userAgent)?.[1] ?? "0", hooks: listed.data[0].hooks, ...read }
}
