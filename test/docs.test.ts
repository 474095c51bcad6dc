import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, test } from "vitest"
import { project, REPOSITORY, typeCheck } from "./support/project.js"

const read = (file) => readFileSync(join(REPOSITORY, file), "utf8")
const under = (folder, ending) =>
  readdirSync(join(REPOSITORY, folder), { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name))

const pages = [...readdirSync(REPOSITORY).filter((name) => name.endsWith(".md")), ...under("docs", ".md")]
const texts = [
  ...pages.map((page) => [page, read(page)]),
  ...under("src", ".ts").map((file) => [file, read(file).replace(/^ *\* ?/gm, "")]),
]

// Each page is a project. A block that starts with `// name.ts` is that file; any other is a module of its own.
// `./generated/agents.js` is made from the page's toolcrib.config.ts, or else is this repository's.
test("every code block in the docs and doc comments compiles, and so do the examples", async () => {
  const user = project()
  for (const name of readdirSync(join(REPOSITORY, "node_modules"))) {
    if (name !== "toolcrib")
      symlinkSync(join(REPOSITORY, "node_modules", name), join(user.root, "node_modules", name))
  }
  const files = ["toolcrib.config.ts", ...under("examples", ".ts")].map((file) => join(REPOSITORY, file))

  for (const [page, text] of texts) {
    const blocks = [...text.matchAll(/^```ts\n(.*?)^```$/gms)].map(([, code]) => code)
    if (blocks.length === 0) continue
    user.write({ [`${page}/generated/agents.ts`]: read("generated/agents.ts") })
    for (const [at, code] of blocks.entries()) {
      const file = `${page}/${/^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? `block-${at + 1}.ts`}`
      user.write({ [file]: code })
      files.push(file)
    }
    if (files.includes(`${page}/toolcrib.config.ts`)) {
      expect(await user.toolcrib(["generate"], { cwd: page }), page).toMatchObject({ code: 0, stderr: "" })
    }
  }

  expect(files.length).toBeGreaterThan(20)
  const options = { skipLibCheck: true, types: ["node"], target: "es2023", moduleDetection: "force" }
  expect(await typeCheck(user, files, { options })).toMatchObject({ code: 0, stdout: "" })
})

test.each(pages)("every link in %s leads somewhere", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target)
  expect(targets.filter((target) => !existsSync(join(REPOSITORY, dirname(page), target)))).toEqual([])
})
