import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { pathToFileURL } from "node:url"
import { type Browser, chromium } from "playwright-core"
import { afterAll, beforeAll, expect, onTestFinished } from "vitest"

let browser: Browser

beforeAll(async () => {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser"].map((name) => join(folder, name)),
  )
  const executablePath = process.env.CHROMIUM || onPath.find(existsSync)
  if (!executablePath) throw new Error("Install Chromium, or set CHROMIUM to its path.")
  browser = await chromium.launch({ executablePath })
})
afterAll(() => browser?.close())

/** Opens what this command prints. Any error on the page, and any request but for the page, fails the test. */
export async function pageOf(user, args, options) {
  user.write({ "page.html": (await user.toolcrib([...args, "--format", "html"])).stdout })
  const url = pathToFileURL(join(user.root, "page.html")).href
  const page = await browser.newPage({ offline: true, ...options })
  const faults = []
  page.on("pageerror", (error) => faults.push(error.message))
  page.on("console", (message) => faults.push(message.text()))
  page.on("request", (request) => request.url() !== url && faults.push(request.url()))
  onTestFinished(async () => {
    await page.close()
    expect(faults).toEqual([])
  })
  await page.goto(url)
  return page
}
