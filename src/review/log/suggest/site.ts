import { realpathSync } from "node:fs"
import { finderFor } from "../../../limits/fs/own-files.js"
import { resolvePath } from "../../../limits/fs/real-path.js"
import { mayName } from "../../../limits/protected.js"
import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import type { ProtectedFiles } from "../../../runtime/policy-data.js"
import type { CallContext } from "../../../runtime/restriction.js"

/** The project in which an agent's logged values are judged. */
export class Site {
  readonly root: string

  constructor(
    folder: string,
    private readonly grant: CompiledGrant,
    private readonly own: ProtectedFiles,
  ) {
    this.root = realpathSync.native(folder)
  }

  /** A new one each time, since a check remembers the path of the last call. */
  call(): CallContext {
    return this.grant.callOf({}, { cwd: this.root, onOwnHost: true })
  }

  isOwnFile(path: string): boolean {
    return finderFor(this.own)(resolvePath(this.root, path), false) !== undefined
  }

  /** For a word of a command, which is seldom a path at all. */
  namesOwnFile(word: string): boolean {
    try {
      return /[./]/.test(word) && mayName(word, this.own) && this.isOwnFile(word)
    } catch {
      return true
    }
  }
}
