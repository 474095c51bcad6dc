import { parse } from "smol-toml"
import { expect, test } from "vitest"
import { withTomlSettings } from "../../src/hosts/coding/owned-toml.js"

const WANTED = [
  { path: ["search"], value: "off" },
  { path: ["features", "tty"], value: false },
  { path: ["servers", "a.b"], value: { args: ['"\\\n\x7f'], required: true } },
]
const edit = (text, wanted = WANTED) => withTomlSettings("config.toml", text, wanted).text

test.each([
  ["no file", undefined],
  ["other keys", '# mine\nmodel = "m"   # kept\nbig = 9223372036854775807\n'],
  ["the same tables", "[features] # mine\nfast = true\n\n[servers.own]\nargs = [\n  [1],\n]\n"],
  ["dotted keys", "features.fast = true\n"],
  ["a header in a string", 'note = """\n[features]\n"""\n[ "features" ]\nfast = true\n'],
  ["Windows line ends", "\uFEFF[features]\r\nfast = true\r\n"],
  ["one of the settings already", "[features]\ntty = false\n"],
])("settings go into TOML with %s, and come out again without a trace", (_, before) => {
  const text = edit(before)
  expect(parse(text.replace("\uFEFF", ""), { integersAsBigInt: true })).toMatchObject({
    search: "off",
    features: { tty: false },
    servers: { "a.b": WANTED[2].value },
  })
  expect(edit(text)).toBe(text)
  expect(edit(text, [])).toBe(before)
})

test("a line moves under a header that the user adds later, and a formatter's layout stays", () => {
  expect(edit(`${edit(undefined)}[features]\nfast = true\n`)).toContain("[features]\ntty = false #")
  const laidOut = edit(undefined).replace("search =", "search    =")
  expect(edit(laidOut)).toBe(laidOut)
})

test.each([
  ['search = "live"', "must set search"],
  ["[features]\ntty = true", "must set features.tty"],
  ["features = { fast = true }", "inline table"],
  ["a = ", "Invalid TOML"],
])("%j is in the way", (text, message) => {
  expect(() => edit(text)).toThrow(message)
})
