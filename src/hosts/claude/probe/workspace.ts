import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs"
import { rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { dirname, join, relative, resolve, sep } from "node:path"
import { quote } from "../../../runtime/text.js"
import { ProbeError } from "./probe-error.js"
import type { ProbeResult, ProbeScript } from "./probe-types.js"

/** The temporary folders of one probe. */
export class Workspace {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "toolcrib-probe-")))
  readonly home = join(this.root, "home")
  /** Holds the working directory, and whatever a script puts outside it. */
  readonly #watched = join(this.root, "files")
  readonly cwd = join(this.#watched, "work")
  readonly #temporary = join(this.root, "tmp")
  #before: ReadonlyMap<string, string> = new Map()

  fill(files: ProbeScript["files"] = {}): void {
    for (const folder of [this.home, this.cwd, this.#temporary]) mkdirSync(folder, { recursive: true })
    for (const [name, content] of Object.entries(files)) {
      const path = name.startsWith("~/") ? join(this.home, name.slice(2)) : resolve(this.cwd, name)
      if (!path.startsWith(this.root + sep))
        throw new ProbeError(`the file ${quote(name)} is outside the probe's folder`)
      mkdirSync(dirname(path), { recursive: true })
      if (typeof content === "string") writeFileSync(path, content)
      else symlinkSync(content.link, path)
    }
    this.#before = this.#snapshot()
  }

  /** Built from nothing, so that no credential or setting of the caller's reaches Claude. */
  environment(modelUrl: string): Record<string, string> {
    return {
      PATH: [dirname(process.execPath), "/usr/local/bin", "/usr/bin", "/bin"].join(":"),
      SHELL: "/bin/bash",
      HOME: this.home,
      CLAUDE_CONFIG_DIR: join(this.home, ".claude"),
      TMPDIR: this.#temporary,
      CLAUDE_CODE_TMPDIR: this.#temporary,
      XDG_RUNTIME_DIR: this.#temporary,
      ANTHROPIC_API_KEY: "dummy",
      ANTHROPIC_BASE_URL: modelUrl,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_AUTOUPDATER: "1",
    }
  }

  changes(): ProbeResult["changed"] {
    const after = this.#snapshot()
    const names = [...new Set([...this.#before.keys(), ...after.keys()])].sort()
    const changed = names.filter((name) => this.#before.get(name) !== after.get(name))
    return Object.fromEntries(changed.map((name) => [name, after.get(name) ?? null]))
  }

  remove(): Promise<void> {
    // A program that is ending may still write here. Unlike rmSync, rm lists the folder again when it retries.
    return rm(this.root, { recursive: true, force: true, maxRetries: 5 })
  }

  #snapshot(): ReadonlyMap<string, string> {
    return new Map(
      filesIn(this.#watched).map((path) => [relative(this.cwd, path), readFileSync(path, "utf8")]),
    )
  }
}

// Node 24's recursive readdir follows symbolic links, and would go round a loop of them.
function filesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name)
    return entry.isDirectory() ? filesIn(path) : entry.isFile() ? [path] : []
  })
}
