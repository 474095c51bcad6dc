import { join } from "node:path"
import { expect, test } from "vitest"
import { project, REPOSITORY, typeCheck } from "../support/project.js"

test("a wrong name is rejected in a list that is not a tuple", { timeout: 180_000 }, async () => {
  const files = [join(REPOSITORY, "test/frameworks/langchain-typed-lists.ts")]
  const options = { skipLibCheck: true }
  expect(await typeCheck(project(), files, { options })).toMatchObject({ code: 0, stdout: "" })
})
