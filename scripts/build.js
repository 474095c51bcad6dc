// tsc writes dist. Then what must load fast, or would bring a large package with it, is bundled there.

import { spawnSync } from "node:child_process"
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { build } from "esbuild"

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"))

rmSync("dist", { recursive: true, force: true })
// By path: the older compilers that the tests use also install a command named tsc.
if (spawnSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" }).status !== 0)
  process.exit(1)

// Node takes longer to load the many modules of these than `check` takes to do its work.
const SLOW_TO_LOAD = ["unbash", "picomatch", "brace-expansion"]
const NOTICE = "// Includes parts of other packages. See LICENSES.txt in dist."
const WITH_REQUIRE =
  'import { createRequire as requireIn } from "node:module"; const require = requireIn(import.meta.url);'
const bundled = new Set()

/** Every package is bundled but the dependencies and the peers. */
async function bundle({ external = [], banner = "", ...options }) {
  const { metafile } = await build({
    bundle: true,
    metafile: true,
    platform: "node",
    target: "node20",
    logLevel: "warning",
    external: [
      ...Object.keys(dependencies).filter((name) => !SLOW_TO_LOAD.includes(name)),
      "@anthropic-ai/*",
      ...external,
    ],
    banner: { js: `${banner}${NOTICE}` },
    ...options,
  })
  for (const { inputs } of Object.values(metafile.outputs))
    for (const input of Object.keys(inputs)) bundled.add(/.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0])
}

const modulesIn = (folder) =>
  readdirSync(folder, { recursive: true }).flatMap((name) =>
    name.endsWith(".js") ? `${folder}/${name}` : [],
  )

// Every entry point loads the runtime, whose files would take Node as long again as its own start. They become one.
const runtime = modulesIn("dist/runtime")
await build({
  stdin: { contents: runtime.map((file) => `export * from "./${file}"`).join("\n"), resolveDir: "." },
  outfile: "dist/runtime/all.js",
  bundle: true,
  format: "esm",
})
for (const file of modulesIn("dist").filter((each) => !each.startsWith("dist/runtime/")))
  writeFileSync(
    file,
    readFileSync(file, "utf8").replace(/(?<=^(im|ex)port .* from "[./]+runtime\/)[^"]+/gm, "all.js"),
  )
for (const file of runtime) rmSync(file)

const renamed = (entries, change) =>
  Object.fromEntries(Object.entries(entries).map((entry) => change(...entry)))
/** An entry point for each host that has this file. */
const ofHosts = (file) =>
  Object.fromEntries(
    readdirSync("src/hosts")
      .map((host) => [host, `src/hosts/${host}/${file}`])
      .filter(([, path]) => existsSync(path)),
  )
const COMMANDS = { ...ofHosts("hook.ts"), sandbox: "src/hosts/coding/sandboxed-command.ts" }
const FOR_HOOKS = {
  outdir: "dist/hooks",
  outExtension: { ".js": ".cjs" },
  minify: true,
  format: "cjs",
  define: { "import.meta.url": "importMeta.url" },
  banner: `"use strict";
const importMeta = { get url() { return require("node:url").pathToFileURL(__filename).href } };`,
}
// To import a CommonJS package, Node first starts a lexer and scans it for its exports.
const REQUIRED = {
  name: "required",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(jiti|commander|cross-spawn|picocolors|jsonc-parser)$/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace: "required" } : undefined,
    )
    onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({
      contents: `module.exports = require("${path}")`,
    }))
  },
}
await Promise.all([
  bundle({
    entryPoints: { toolcrib: "src/cli/bin.ts", main: "src/cli/main.ts" },
    outdir: "dist/bin",
    splitting: true,
    format: "esm",
    minifyWhitespace: true,
    lineLimit: 500,
    banner: WITH_REQUIRE,
    plugins: [REQUIRED],
  }),
  bundle({
    entryPoints: ["@babel/parser"],
    outfile: "dist/bin/babel-parser.cjs",
    format: "cjs",
    minify: true,
  }),
  // A hook starts for every call of a coding agent. As one CommonJS file, it loads in a fraction of the time.
  bundle({
    entryPoints: {
      ...ofHosts("plugin.ts"),
      ...renamed(COMMANDS, (name) => [name, "src/hosts/coding/fast-start.ts"]),
      unbash: "unbash",
    },
    ...FOR_HOOKS,
  }),
  // What fast-start.ts loads.
  bundle({
    entryPoints: renamed(COMMANDS, (name, path) => [`${name}-hook`, path]),
    external: ["unbash"],
    ...FOR_HOOKS,
  }),
  // A session's first command waits for this process to start.
  bundle({
    entryPoints: ["src/sandbox/supervisor.ts"],
    outdir: "dist/sandbox",
    format: "esm",
    banner: WITH_REQUIRE,
  }),
  // toolcrib/hierarchy has its own Effect. It shares the runtime, whose grants and errors it is handed and hands out.
  bundle({
    entryPoints: ["src/hierarchy/plain-sessions.ts", "src/hierarchy/plain-policy.ts"],
    outdir: "dist/hierarchy",
    minify: true,
    splitting: true,
    format: "esm",
    plugins: [
      {
        name: "runtime",
        setup({ onResolve }) {
          onResolve({ filter: /^[./]+runtime\// }, () => ({ path: "../runtime/all.js", external: true }))
          // In `external`, this pattern would match every file of a checkout whose folder is named sandbox.
          onResolve({ filter: /^\.\.\/sandbox\// }, ({ path }) => ({ path, external: true }))
        },
      },
    ],
  }),
])

bundled.delete(undefined)
const licences = [...bundled].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name))
  return `${folder.replace(/.*node_modules\//, "")}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`
})
writeFileSync("dist/LICENSES.txt", licences.join("\n\n"))
rmSync("dist/cli", { recursive: true })
