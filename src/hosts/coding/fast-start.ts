// Starts a hook, as dist/hooks/<host>.cjs. To compile it, and to load what few calls use, would cost each call more
// than all its work. Node 20 has no compile cache of its own, so this keeps V8's beside each bundle.

import { readFileSync, renameSync, statSync, writeFileSync } from "node:fs"
import { basename, join } from "node:path"
import { Script } from "node:vm"

const ALWAYS_USED = ["node:fs", "node:path", "node:vm"]

export function main(folder: string, args: readonly string[]): void {
  ;(start(`${basename(__filename, ".cjs")}-hook`) as { main: typeof main }).main(folder, args)
}

/** The exports of a bundle beside this one. */
function start(name: string): object {
  const bundle = join(__dirname, `${name}.cjs`)
  const source = `(function (module, require, __filename) {${readFileSync(bundle, "utf8")}\n})`
  // V8 tells a stale cache only by the source's length.
  const cache = `${bundle}.${process.version}-${process.arch}-${statSync(bundle).mtimeMs}.cache`
  const cachedData = statSync(cache, { throwIfNoEntry: false }) && readFileSync(cache)
  const script = new Script(source, { filename: bundle, ...(cachedData && { cachedData }) })
  if (!cachedData || script.cachedDataRejected) keep(source, cache)
  const started = { exports: {} }
  script.runInThisContext()(started, lazily, bundle)
  return started.exports
}

/** Loads a module when one of its exports is first used. */
function lazily(name: string): object {
  if (ALWAYS_USED.includes(name)) return require(name)
  let loaded: object | undefined
  const load = (): object => (name === "unbash" ? start(name) : require(name))
  return new Proxy(
    {},
    {
      get(_, key) {
        loaded ??= load()
        return Reflect.get(loaded, key)
      },
    },
  )
}

function keep(source: string, cache: string): void {
  const draft = `${cache}.${process.pid}`
  try {
    writeFileSync(draft, "")
    const { setFlagsFromString }: typeof import("node:v8") = require("node:v8")
    setFlagsFromString("--no-lazy")
    const whole = new Script(source)
    setFlagsFromString("--lazy")
    writeFileSync(draft, whole.createCachedData())
    renameSync(draft, cache)
  } catch {
    // The package is read-only, and each call compiles it.
  }
}
