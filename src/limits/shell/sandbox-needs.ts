import { existsSync } from "node:fs"
import { createRequire } from "node:module"
import { delimiter, join, resolve } from "node:path"
import type { Sandbox } from "../../runtime/policy-data.js"
import { below } from "../fs/real-path.js"

const RUNTIME = "@anthropic-ai/sandbox-runtime"
const VERSION = "0.0.78"
const OR_EXTERNAL = 'If you confine the process yourself, as in a container, say sandbox: "external".'

export const SYSTEM_FOLDERS: readonly string[] = [
  "/usr",
  "/bin",
  "/sbin",
  "/nix/store",
  "/run/current-system",
]

/** These run outside the sandbox, so a folder on `PATH` that an agent may have written does not count. */
export function programAt(name: string): string | undefined {
  return (process.env.PATH ?? "/usr/bin:/bin")
    .split(delimiter)
    .map((folder) => resolve("/", folder, name))
    .find((path) => isSystems(path) && existsSync(path))
}

function isSystems(path: string): boolean {
  const isProjects = path.includes("/node_modules/") || below("/usr/src", path) !== undefined
  return !isProjects && SYSTEM_FOLDERS.some((folder) => below(folder, path))
}

export function runtimeEntry(): string {
  return createRequire(import.meta.url).resolve(RUNTIME)
}

let works = false

/** What this machine lacks to run such a sandbox, and what to do about it. */
export function missingFor({ domains = [] }: Sandbox): string | undefined {
  const missing =
    process.platform === "linux" ? missingOnLinux(domains.length > 0) : "the sandbox needs Linux or WSL 2."
  return missing && `${missing} ${OR_EXTERNAL}`
}

function missingOnLinux(hasDomains: boolean): string | undefined {
  const packages = Object.entries({
    bwrap: "bubblewrap",
    bash: "bash",
    ...(hasDomains && { socat: "socat" }),
  })
    .flatMap(([program, name]) => (programAt(program) ? [] : name))
    .join(" ")
  const steps = [
    ...(packages ? [`apt install ${packages}`] : []),
    ...(runtimeVersion() === VERSION ? [] : [`npm install --save-exact ${RUNTIME}@${VERSION}`]),
  ]
  if (steps.length > 0) return `the sandbox is not installed. Run ${steps.join(", and ")}.`
  if (works) return undefined
  const bwrap = [
    programAt("bwrap") as string,
    "--unshare-all",
    "--dev-bind",
    "/",
    "/",
    "--proc",
    "/proc",
  ] as const
  // To import it would add a tenth to the start of every program that loads a policy.
  const { spawnSync }: typeof import("node:child_process") = createRequire(import.meta.url)(
    "node:child_process",
  )
  const { status, stderr } = spawnSync(bwrap[0], [...bwrap.slice(1), "/bin/sh", "-c", ":"], {
    encoding: "utf8",
  })
  works = status === 0
  return works
    ? undefined
    : `bubblewrap cannot make a sandbox here (${stderr?.trim()}). Allow it user namespaces.`
}

function runtimeVersion(): unknown {
  try {
    return createRequire(import.meta.url)(join(runtimeEntry(), "../../package.json")).version
  } catch {
    return undefined
  }
}
