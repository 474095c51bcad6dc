import { expect, test } from "vitest"
import { patchCalls } from "../../dist/hosts/coding/patch.js"

const patch = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n")

test.each(["\n", "\r\n"])("a patch is one call for each thing that it does to a file, with %j", (end) => {
  const text = patch(
    ...["*** Add File: a b.txt", "+one", "+*** Delete File: text"],
    ...["*** Update File: b", "@@ top", " same", "-old", "+new", "*** End of File"],
    ...["*** Delete File: c"],
    ...["*** Update File: d", "*** Move to: ../e", "@@", "+more"],
  )
  expect(patchCalls(text.replaceAll("\n", end)).map(({ tool, input }) => [tool, input])).toEqual([
    ["Write", { file_path: "a b.txt", content: "one\n*** Delete File: text" }],
    ["Edit", { file_path: "b", old_string: "same\nold", new_string: "same\nnew" }],
    ["Write", { file_path: "c", content: "" }],
    ["Read", { file_path: "d" }],
    ["Edit", { file_path: "d", old_string: "", new_string: "more" }],
    ["Write", { file_path: "d", content: "" }],
    ["Write", { file_path: "../e", content: "more" }],
  ])
})

test.each([
  "  *** Delete File: b",
  "\u0085*** Delete File: b",
  "+x\r*** Delete File: b",
  "*** Delete File:b",
  "*** Delete File:  b",
  "*** Delete File: b ",
  "*** Delete File: b\u0085",
  "*** Delete File: ",
  "*** delete file: b",
  "*** Move to: b",
  "*** Environment ID: other",
])("a patch with the line %j, which parsers read differently, has no calls", (line) => {
  expect(patchCalls(patch("*** Add File: a", "+a", line))).toEqual([])
})

test.each([undefined, {}, "", "text"])("%j has no calls", (text) => expect(patchCalls(text)).toEqual([]))
