import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { Project } from "ts-morph"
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

// Each page is a project, and each further config starts another.
// A block that starts with `// name.ts` is that file; any other is a module of its own.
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
    const projects = []
    for (const [at, code] of blocks.entries()) {
      if (code.startsWith("// toolcrib.config.ts\n"))
        projects.push(projects.length > 0 ? `${page}-${at}` : page)
      const file = `${projects.at(-1) ?? page}/${/^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? `block-${at + 1}.ts`}`
      user.write({ [file]: code })
      files.push(file)
    }
    for (const cwd of projects)
      expect(await user.toolcrib(["generate"], { cwd }), cwd).toMatchObject({ code: 0, stderr: "" })
  }

  expect(files.length).toBeGreaterThan(20)
  const options = { skipLibCheck: true, types: ["node"], target: "es2023", moduleDetection: "force" }
  expect(await typeCheck(user, files, { options })).toMatchObject({ code: 0, stdout: "" })
})

test.each(pages)("every link in %s to a heading finds it", (page) => {
  const headingsOf = (file) =>
    [...read(file).matchAll(/^#+ (.*)$/gm)].map(([, text]) =>
      text
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    )
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)/g)]
  const lost = links.filter(
    ([, file, heading]) => !headingsOf(file ? join(dirname(page), file) : page).includes(heading),
  )
  expect(lost.map(([link]) => link)).toEqual([])
})

test("every public export has a doc comment", () => {
  const { exports } = JSON.parse(read("package.json"))
  const morph = new Project({ skipFileDependencyResolution: true })
  const entries = Object.values(exports).flatMap((entry) =>
    entry?.types?.includes("*") ? [] : (entry?.types ?? []),
  )
  const bare = entries.flatMap((entry) =>
    [...morph.addSourceFileAtPath(join(REPOSITORY, entry)).getExportedDeclarations()]
      .filter(
        ([, nodes]) => !nodes.some((node) => (node.getVariableStatement?.() ?? node).getJsDocs?.().length),
      )
      .map(([name]) => name),
  )
  expect([...new Set(bare)]).toEqual([])
})

test.each(pages)("every link in %s leads somewhere", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target)
  expect(targets.filter((target) => !existsSync(join(REPOSITORY, dirname(page), target)))).toEqual([])
})

test("the page of errors quotes only what the source says", () => {
  const source = under("src", ".ts").map(read).join("\n")
  const quoted = [...read("docs/errors.md").matchAll(/^\| (`.*?) +\|/gm)].flatMap(([, cell]) =>
    cell.match(/(?<=`)[^`,][^`]*/g),
  )
  expect(quoted.length).toBeGreaterThan(30)
  expect(quoted.filter((words) => !source.includes(words))).toEqual([])
})
