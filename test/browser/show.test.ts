import { expect, test } from "vitest"
import { config, ODD, ODD_AGENT, TEAM } from "../review/policies.js"
import { project } from "../support/project.js"
import { pageOf } from "./page.js"

function open(text, options = {}) {
  const user = project({ "toolcrib.config.ts": text })
  return pageOf(user, ["show"], { viewport: { width: 1040, height: 520 }, ...options })
}

/** The matrix as it is seen. */
const matrixOf = (page) =>
  page.$$eval("#matrix tr", (rows) =>
    rows
      .filter((row) => row.checkVisibility())
      .map((row) =>
        [...row.cells]
          .filter((cell) => cell.checkVisibility())
          .map((cell) => cell.textContent || "-")
          .join(" "),
      ),
  )

test.each([true, false])("the page shows every mark, with scripts enabled: %s", async (javaScriptEnabled) => {
  const page = await open(TEAM, { javaScriptEnabled })
  expect(await matrixOf(page)).toEqual([
    "Tool implementer lead librarian reviewer triage",
    "Agent - ●* - - -",
    "Bash ●* → - - -",
    "Edit ● → - - -",
    "Grep - → - ●* -",
    "Read ● ● - ●* -",
    "github.createIssue GitHub - - - - ●!",
    "github.createPullRequest GitHub ●? → - - ○",
    "github.listRepos GitHub - - - - ●",
    "notes.create - → ○ → →",
    "notes.search - → ● → →",
  ])
  expect(await page.getByTitle('held; needs approval; "owner" takes one of "acme"').count()).toBe(1)
  // SCREENSHOT=docs/show.png npm run test:browser renews the picture in the docs.
  if (javaScriptEnabled && process.env.SCREENSHOT)
    await page.screenshot({ path: process.env.SCREENSHOT, fullPage: true })
})

test("the filters narrow rows and columns", async () => {
  const page = await open(TEAM)
  expect(await page.getByRole("status").textContent()).toBe("10 of 61 tools")
  await page.getByLabel("Filter agents").fill("LIB")
  expect(await matrixOf(page)).toEqual(["Tool librarian", "notes.create ○", "notes.search ●"])
  await page.getByLabel("Filter tools").fill("notes.c")
  expect(await matrixOf(page)).toEqual(["Tool librarian", "notes.create ○"])
  await page.getByLabel("Include tools not granted").check()
  expect(await matrixOf(page)).toEqual(["Tool librarian", "notes.commit -", "notes.create ○"])
  await page.getByLabel("Filter agents").fill("")
  await page.getByLabel("Filter tools").fill("")
  expect(await page.getByRole("status").textContent()).toBe("61 of 61 tools")
})

const CYCLES = config({
  agents: `a: { role: r(), reaches: ["a", "b", "c"] }, b: { role: r(), reaches: ["a", "c"] },
    c: { role: r(), reaches: ["d"] }, d: { role: r(), reaches: ["e"] }, e: { role: r(), reaches: ["a", "c"] },
    y: { role: r(), reaches: ["z", "e"] }, z: { role: r(), reaches: ["y"] },
    a_long_name_for_an_agent: { role: r(), subagents: ["c"] }`,
})

test.each([
  ["a team", TEAM, 4],
  ["cycles", CYCLES, 13],
])(
  "in the picture of %s, each arrow touches its two agents alone, and nothing is cut off",
  async (_, text, links) => {
    const page = await open(text)
    const { arrows, fits } = await page.$eval("svg", (svg) => {
      const boxes = [...svg.querySelectorAll("rect")].map((rect) => [rect.getBBox(), rect.nextElementSibling])
      const touches = (box, { x, y }) =>
        x > box.x - 1 && x < box.x + box.width + 1 && y > box.y - 1 && y < box.y + box.height + 1
      const at = (point) => boxes.filter(([box]) => touches(box, point)).map(([, label]) => label.textContent)
      const between = (path) =>
        Array.from({ length: path.getTotalLength() - 16 }, (_, step) =>
          at(path.getPointAtLength(step + 8)),
        ).join("")
      const all = svg.getBBox()
      return {
        arrows: [...svg.querySelectorAll("path")].map((path) => [
          path.textContent.replace(/ (starts|reaches) /, " "),
          `${at(path.getPointAtLength(0))} ${between(path)}${at(path.getPointAtLength(path.getTotalLength()))}`,
        ]),
        fits:
          boxes.every(([box, label]) => label.getBBox().width < box.width - 10) &&
          all.x + all.width <= svg.clientWidth &&
          all.y + all.height <= svg.clientHeight,
      }
    })
    expect(arrows).toHaveLength(links)
    for (const [said, drawn] of arrows) expect(drawn).toBe(said)
    expect(fits).toBe(true)
  },
)

test("names that look like markup are shown as they are", async () => {
  const page = await open(ODD)
  expect(await page.locator("img, i, u, em").count()).toBe(0)
  expect(await page.title()).toBe("Who holds what")
  expect(await page.locator("#matrix thead th").allTextContents()).toContain(ODD_AGENT)
  expect(await page.locator("svg text").allTextContents()).toContain(ODD_AGENT)
})

test.each([true, false])(
  "50 agents with 8 tools need no sideways scrolling, with scripts: %s",
  async (javaScriptEnabled) => {
    const agents = Array.from({ length: 50 }, (_, at) => {
      const more = at === 0 ? '"Agent"' : '"Bash", "Edit", "Glob", "Grep", "WebFetch", "Write"'
      return `"incident-responder-${10 + at}": { role: r("Read", ${more}) }`
    })
    const page = await open(config({ agents }), { javaScriptEnabled })
    const rows = await matrixOf(page)
    expect([rows.length, ...rows.slice(0, 2)]).toEqual([
      51,
      "Agent Agent Bash Edit Glob Grep Read WebFetch Write",
      "incident-responder-10 ● - - - - ● - -",
    ])
    expect(await page.$eval("html", (html) => html.scrollWidth <= html.clientWidth)).toBe(true)
    expect(await page.locator("svg title").allTextContents()).toEqual([
      "incident-responder-10 starts (any other agent)",
    ])
    if (!javaScriptEnabled) return
    await page.getByLabel("Filter agents").fill("-10")
    expect(await matrixOf(page)).toEqual(["Agent Agent Read", "incident-responder-10 ● ●"])
  },
)
