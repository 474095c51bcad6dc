import { spawnSync } from "node:child_process"
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { build } from "esbuild"

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"))

rmSync("dist", { recursive: true, force: true })
// By path: the older compilers that the tests use also install a command named tsc.
if (spawnSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" }).status !== 0)
  process.exit(1)

// Node takes longer to load the many modules of these than `check` takes to do its work, so the command is
// bundled with the parts that it uses. Every other dependency is loaded from node_modules.
const BUNDLED = ["effect", "unbash", "picomatch"]

await build({
  entryPoints: { toolcrib: "src/cli/bin.ts", main: "src/cli/main.ts" },
  outdir: "dist/bin",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: [...Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)), "@anthropic-ai/*"],
  banner: { js: "// Includes parts of other packages. See LICENSES.txt." },
  logLevel: "warning",
})
// A hook starts for every call of a coding agent. As one CommonJS file, it loads in a fraction of the time.
const hosts = readdirSync("src/hosts").filter((host) => existsSync(`src/hosts/${host}/hook.ts`))
await build({
  entryPoints: {
    sandbox: "src/hosts/coding/sandboxed-command.ts",
    ...Object.fromEntries(hosts.map((host) => [host, `src/hosts/${host}/hook.ts`])),
  },
  outdir: "dist/hooks",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  minify: true,
  format: "cjs",
  platform: "node",
  target: "node20",
  define: { "import.meta.url": "importMeta.url" },
  banner: {
    js: `"use strict" // Includes parts of other packages. See ../bin/LICENSES.txt.
const importMeta = { get url() { return require("node:url").pathToFileURL(__filename).href } };`,
  },
  logLevel: "warning",
})

const licences = [...BUNDLED, "brace-expansion", "balanced-match"].map((name) => {
  const file = readdirSync(`node_modules/${name}`).find((each) => each.startsWith("LICENSE"))
  return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}`
})
writeFileSync("dist/bin/LICENSES.txt", licences.join("\n\n"))
rmSync("dist/cli", { recursive: true })
