import { expect, test } from "vitest"
import { LOG, line, logged, REFUSAL } from "../log/support.js"
import { pageOf } from "./page.js"

function open(events, options = {}) {
  const user = logged('dev: { role: tools.role(["Read", "Bash"]) }', "", {
    [LOG]: events.map(line).join("\n"),
  })
  return pageOf(user, ["log", "--suggest"], options)
}

test("the bars are as high as the calls and refusals of their periods", async () => {
  const at = (second, fields = {}) => ({ time: `2026-03-01T09:00:0${second}.000Z`, ...fields })
  const page = await open([
    at(0),
    at(0),
    at(0),
    at(0, REFUSAL),
    at(2, REFUSAL),
    at(2, { ...REFUSAL, enforced: false }),
  ])
  const heights = (id) =>
    page.$$eval(`#${id} .bars div`, (bars) =>
      bars.map((bar) =>
        [...bar.children].map(
          (part) => Math.round((4 * part.offsetHeight) / bar.offsetHeight) + part.className,
        ),
      ),
    )
  expect(await heights("calls")).toEqual([["3allowed", "1refused"], [], ["1wouldRefuse", "1refused"]])
  expect(await heights("refused")).toEqual([["2refused"], [], ["2wouldRefuse", "2refused"]])
})

test("logged text stays text", async () => {
  const odd = '</td></pre>"><img src=x><b>&amp;'
  const page = await open([
    { ...REFUSAL, agent: odd, tool: odd, code: odd, reason: odd },
    { tool: "Bash", input: { command: odd } },
  ])
  expect(await page.locator("img, b, script").count()).toBe(0)
  expect(await page.locator("#refusals tbody td").allTextContents()).toEqual([
    "1",
    odd,
    odd,
    "refused",
    odd,
    odd,
  ])
  expect(await page.textContent("pre")).toContain(JSON.stringify(odd))
})

test.each([360, 800])("the page fits a dark screen %i pixels wide", async (width) => {
  const long = "x".repeat(300)
  const events = [{ ...REFUSAL, agent: long, tool: long, reason: long }, { time: "2026-03-04T09:00:00.000Z" }]
  const page = await open(events, { viewport: { width, height: 700 }, colorScheme: "dark" })
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width)
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(13, 17, 23)")
})
