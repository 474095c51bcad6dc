import { realpathSync } from "node:fs"
import { without } from "../runtime/lists.js"
import type { AgentData, Files, PolicyData, ProtectedFiles, Sandbox } from "../runtime/policy-data.js"
import { Problems } from "../runtime/problems.js"
import { shape, standardised } from "../runtime/readers.js"
import { type Restriction, type RestrictionKind, type Widening, wideningsOf } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import { hasSandbox, type Terms } from "../sandbox/terms.js"
import { hostsBeyond, readHosts } from "./domains.js"
import { writableBases } from "./fs/allowed-place.js"
import { comparePaths } from "./fs/glob-cover.js"
import { describePaths } from "./fs/paths-check.js"
import { anchored, readGlobs } from "./fs/read-globs.js"
import { splitList, WHOLE } from "./fs/split-glob.js"
import { liftingGlobs, liftingWidenings } from "./protected.js"
import { missingFor } from "./shell/sandbox-needs.js"
import { onEach, onText } from "./value-check.js"

/** Linux takes no longer argument. */
const LONGEST_COMMAND = 128 * 1024
/** The tool would apply these to the shell that starts the sandbox. */
const AROUND_THE_COMMAND = /^(env|env_?vars|environment|shell|executable|interpreter|args|arguments)$/i

const readSandbox = shape<Sandbox>({
  write: readGlobs,
  domains: readHosts,
  env: standardised('the name of a variable, such as "CI",', (name) => /^[a-z_]\w*$/i.test(name) && [name]),
})

/** What an agent's sandbox allows, with every default spelt out. */
export interface Confinement {
  readonly files: Required<Files>
  readonly sandbox: Required<Sandbox>
  readonly protected: ProtectedFiles | undefined
}

/** Runs each command line of an agent in a sandbox. */
export const sandboxKind: RestrictionKind = {
  key: "sandbox",
  read(problems, place, value) {
    if (typeof value !== "string") return readSandbox(problems, place, value)
    if (value !== "external") problems.expected(place, 'an object or "external"', value)
    return value
  },
  on({ does: { shell = [] }, source }, { data, policy }) {
    const runs = shell.length > 0 && source.local !== false
    const confinement = runs && confinementOf(data, policy.data.protected)
    return confinement ? shell.map((argument) => restriction(argument, shell, confinement)) : []
  },
}

export function confinementOf(agent: AgentData, own?: ProtectedFiles): Confinement | undefined {
  if (!hasSandbox(agent)) return undefined
  const further = { write: [], domains: [], env: [], ...(agent.sandbox as Sandbox | undefined) }
  const all = { read: ["**"], write: ["**"], except: [], ...agent.files }
  // The exceptions hold in the further folders too.
  const allowed = [...all.read, ...all.write, ...further.write]
  return {
    files: anchored(new Problems(), { path: [], where: "" }, all, allowed),
    sandbox: further,
    protected: own,
  }
}

export function termsOf(confinement: Confinement, policy: PolicyData, cwd = process.cwd()): Terms {
  const advice = `The command ran in a sandbox, where it ${abilitiesIn(confinement)}. It may also write in $TMPDIR. ${narrowings(confinement)}`
  return { ...confinement, root: realpathSync.native(cwd), writableBases: writableBases(policy), advice }
}

export function describeConfinement(confinement: Confinement): string {
  return `in a sandbox that ${abilitiesIn(confinement)}`
}

function abilitiesIn({ files: { read, write, except }, sandbox }: Confinement): string {
  const written = [write, sandbox.write]
    .filter((paths) => paths.length > 0)
    .map((paths) => describePaths({ paths }))
  return [
    `reads ${describePaths({ paths: read, except })}`,
    `writes ${written.join(" and ") || "no paths"}`,
    `reaches ${quoteAll(sandbox.domains) || "no host"}`,
    ...(sandbox.env.length > 0 ? [`sees ${quoteAll(sandbox.env)}`] : []),
  ].join("; ")
}

function narrowings({ files, sandbox }: Confinement): string {
  const [written, further] = [splitList(files.write).plain, splitList(sandbox.write).plain]
  const partial = written.filter((glob) => !WHOLE.test(glob))
  const isGit = (glob: string): boolean => /(^|\/)\.git(\/\*\*)?$/.test(glob)
  const outputs = written.includes("**") ? [] : further.filter((glob) => !isGit(glob))
  return [
    "The policy's own files are read-only.",
    partial.length > 0 && `Under ${quoteAll(partial)} it can only change existing files, in place.`,
    outputs.length > 0 &&
      `It cannot remove or replace ${quoteAll(outputs)}: write a file in place, empty a folder (rm -rf folder/*), and point a tool that removes its output folder at one below it (vitest --coverage.reportsDirectory=coverage/report).`,
    further.some(isGit) &&
      "Git cannot change its config, so git branch -m and -d do their work and then report an error.",
  ]
    .filter(Boolean)
    .join(" ")
}

function restriction(
  argument: string,
  all: readonly string[],
  confinement: Confinement,
): Restriction<Confinement> {
  const check = onEach(
    onText(LONGEST_COMMAND, (line) => (line.includes("\0") ? "it holds a NUL" : undefined)),
  )
  return {
    field: "sandbox",
    code: "sandbox",
    argument,
    data: confinement,
    description: describeConfinement(confinement),
    check(value, call) {
      const around = Object.keys(call.input).find(
        (key) => AROUND_THE_COMMAND.test(key) && !all.includes(key) && call.input[key] != null,
      )
      if (around)
        return `${quote(around)} would act outside the sandbox. Leave it out, and put it in ${argument}.`
      if (value == null && all.some((other) => call.input[other] != null)) return undefined
      const refusal = value == null ? "it is missing" : check(value, call)
      return refusal && `${argument} is refused, as ${refusal}. Give a command line, which runs in a sandbox.`
    },
    async confine(value, { cwd, grant }) {
      if (value == null) return value
      const { confined } = await import("../sandbox/confine.js")
      const wrap = (line: string): Promise<string> =>
        confined(termsOf(confinement, grant.agent.policy.data, cwd), line)
      return Array.isArray(value) ? Promise.all(value.map(wrap)) : wrap(value as string)
    },
    unavailable: () => missingFor(confinement.sandbox),
    widenedBy: (wide) => confinementWidenings(confinement, wide),
  }
}

export function confinementWidenings(narrow: Confinement, wide: Confinement): readonly Widening[] {
  const allowed = [...narrow.files.read, ...narrow.files.write, ...narrow.sandbox.write]
  const compare = (subject: string, of: (each: Confinement) => readonly string[]): readonly Widening[] => {
    const bounds = (each: Confinement) => ({
      paths: of(each),
      except: of(wide).length > 0 ? each.files.except : [],
    })
    return wideningsOf(subject, comparePaths(bounds(narrow), bounds(wide), allowed))
  }
  const lifting = ({ sandbox, protected: own }: Confinement): readonly string[] =>
    liftingGlobs(sandbox.write, own)
  return [
    ...compare("reading in the sandbox", ({ files }) => files.read),
    ...compare("writing in the sandbox", ({ files }) => files.write),
    ...compare("sandbox.write", ({ sandbox }) => sandbox.write),
    ...liftingWidenings(lifting(narrow), lifting(wide)),
    ...wideningsOf("sandbox.domains", { allows: hostsBeyond(narrow.sandbox.domains, wide.sandbox.domains) }),
    ...wideningsOf("sandbox.env", { allows: without(wide.sandbox.env, narrow.sandbox.env) }),
  ]
}
