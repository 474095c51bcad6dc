import { spawnSync } from "node:child_process"
import { readFileSync, rmSync, writeFileSync } from "node:fs"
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
const licences = BUNDLED.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`)
writeFileSync("dist/bin/LICENSES.txt", licences.join("\n\n"))
rmSync("dist/cli", { recursive: true })
