import { basename, dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import type { Node } from "jsonc-parser"
import type { CannotRunError, Unplaced } from "../../../project/project-error.js"
import { error, warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import type { RuleList } from "./permission-rules.js"
import { RuleSet } from "./rule-set.js"
import { readSettingsFile, type SettingsFile } from "./settings-file.js"
import { type Fault, faultsOfSettings, valueAt } from "./settings-values.js"

const USERS_NAME = "~/.claude/settings.json"

/** One settings file, of the several that Claude merges. */
export class Layer {
  readonly faults: readonly Fault[]
  readonly deny: RuleSet
  readonly ask: RuleSet

  constructor(
    readonly source: SettingsFile,
    /** As a message about another file names it. */
    readonly name: string,
    /** It is one person's, who may well be stricter than the team. */
    readonly personal = false,
  ) {
    this.faults = source.root ? faultsOfSettings(source.root) : []
    this.deny = new RuleSet(this.rules("deny"))
    this.ask = new RuleSet(this.rules("ask"))
  }

  /** A path that starts with one "/" starts at ~/.claude here, and at the project in its own settings. */
  get isUsers(): boolean {
    return this.name === USERS_NAME
  }

  get loads(): boolean {
    return !this.source.fault && !this.faults.some(({ voids }) => voids)
  }

  at(...path: readonly string[]): Node | undefined {
    return path.reduce(valueAt, this.source.root)
  }

  nodes(list: RuleList): readonly Node[] {
    const node = this.at("permissions", list)
    return (node?.type === "array" && node.children) || []
  }

  rules(list: RuleList): readonly string[] {
    return this.nodes(list).flatMap((node) => (node.type === "string" ? node.value : []))
  }
}

/** The files of one folder that Claude merges, the weaker first. */
const MERGED = ["settings.json", "settings.local.json"]

/** The settings files of one run, each read once. */
export class Layers {
  readonly #read = new Map<string, Layer>()

  /** `usersOwn` is the file in the user's home, if it is to count. */
  constructor(private readonly usersOwn?: string) {}

  read(file: string): Effect.Effect<Layer, CannotRunError> {
    const known = this.#read.get(file)
    if (known) return Effect.succeed(known)
    return Effect.map(readSettingsFile(file), (source) => {
      const name = file === this.usersOwn ? USERS_NAME : basename(file)
      const layer = new Layer(source, name, file === this.usersOwn || name === MERGED[1])
      this.#read.set(file, layer)
      return layer
    })
  }

  inFolder(folder: string): Effect.Effect<readonly Layer[]> {
    return this.#loaded(MERGED.map((name) => join(folder, name)))
  }

  /** The others that Claude loads whenever it loads this file. */
  beside(file: string): Effect.Effect<readonly Layer[]> {
    if (!MERGED.includes(basename(file)) || file === this.usersOwn) return Effect.succeed([])
    const files = [
      ...MERGED.map((name) => join(dirname(file), name)),
      ...(this.usersOwn ? [this.usersOwn] : []),
    ]
    return this.#loaded([...new Set(files)].filter((each) => each !== file))
  }

  /** A file that is missing, or that Claude ignores, overrides nothing. */
  #loaded(files: readonly string[]): Effect.Effect<readonly Layer[]> {
    const layers = Effect.forEach(files, (file) => Effect.orElseSucceed(this.read(file), () => undefined))
    return Effect.map(layers, (all) => all.flatMap((layer) => (layer?.loads ? layer : [])))
  }
}

/** Whichever file they are in, a denial beats an ask rule, and both beat an allow rule. */
export function judgeOverridden(
  list: RuleList,
  text: string,
  own: Layer,
  others: readonly Layer[],
): Unplaced | undefined {
  const stronger = ({ allow: ["deny", "ask"], ask: ["deny"], deny: [] } as const)[list]
  for (const layer of [own, ...others]) {
    if (layer.isUsers && /^\w+\(\/(?!\/)/.test(text)) continue
    for (const kind of stronger) {
      const winner = layer[kind].covering(text)
      if (winner === undefined) continue
      const where = layer === own ? "" : ` in ${layer.name}`
      const why =
        kind === "deny" ? `is denied${where}, and a denial wins` : `is under ask${where}, and that wins`
      const level = layer.personal && !own.personal ? warning : error
      const hint = winner === text ? "Remove one of the two." : `Remove it, or narrow ${quote(winner)}.`
      return level(`${quote(text)} has no effect: ${quote(winner)} ${why}`, hint)
    }
  }
  return undefined
}

/** A denial of one tool, where another does the same. */
export function judgeDenial(text: string, layers: readonly Layer[]): Unplaced | undefined {
  const open = (tool: string): boolean => layers.every(({ deny }) => deny.ofAll(tool) === undefined)
  if (text === "Edit" && open("Write"))
    return warning('"Edit" is denied, but Write still changes files', 'Deny "Write" too.')
  if (text === "Read" && open("Bash"))
    return warning('"Read" is denied, but Bash still runs cat unasked', 'Deny "Bash" too.')
  return undefined
}
