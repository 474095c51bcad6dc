import { claudeOptions } from "toolcrib/claude"
import { probeClaude } from "toolcrib/testing"
import { expect, test } from "vitest"
import { inMode, LOAD_SETTINGS, read, start, write } from "../support/claude.js"
import { grantOf, grantsOf, tools } from "../support/grants.js"

const TOOLS = ["Read", "Edit", "Write", "Grep", "Glob"]
const except = [".env*", "!.env.example"]
const grep = (path, glob) => ({
  tool: "Grep",
  input: { pattern: "CANARY", output_mode: "content", path, glob },
})
const list = (path) => ({ tool: "Glob", input: { pattern: "**/*", path } })
const edit = (file_path) => ({ tool: "Edit", input: { file_path, old_string: "OPEN", new_string: "EDITED" } })
const holding = (text, names) => Object.fromEntries(names.map((name) => [name, text]))
const ran = ({ calls }) => calls.map((call) => call.ran)

test.each(["dontAsk", "bypassPermissions"])(
  "under %s, a file is spared and a folder is read-only",
  async (mode) => {
    const hidden = [
      ".env",
      ".env.local",
      "src/.env",
      "src/private/a",
      "src/private/.env.example",
      "src/a.pem",
      "src/.env.d/.env.example",
      "test/.env.example/a",
    ]
    const grant = grantOf(TOOLS, {
      files: {
        read: ["**", "!src/private", "!*.pem"],
        write: ["src/**", "test/**", ".env.example", "!src/vendor/**"],
        except,
      },
    })
    const searches = [grep(), grep("src"), grep(".", ".env*"), list(), list("src")]
    const allowed = [
      ...[".env.example", "src/.env.example"].flatMap((name) => [read(name), edit(name)]),
      read("src/vendor/a"),
      write("src/new"),
    ]
    const refused = [
      edit("src/vendor/a"),
      write("src/vendor/new"),
      grep("src/private"),
      grep("test/.env.example"),
      ...[...hidden, "link/.env.example"].map(read),
    ]
    const result = await probeClaude(claudeOptions(grant, inMode(mode)), {
      files: {
        ...holding("SECRET-CANARY", hidden),
        ...holding("OPEN-CANARY", [".env.example", "src/.env.example", "src/vendor/a"]),
        "link/.env.example": { link: "../.env" },
      },
      calls: [...searches, ...allowed, ...refused],
    })
    const found = "src/vendor/a:1:OPEN-CANARY"
    expect(result.calls.slice(0, 5).map((call) => call.result)).toEqual([
      found,
      found,
      "No matches found",
      "src/vendor/a",
      "src/vendor/a",
    ])
    expect(ran(result).slice(5)).toEqual([...allowed.map(() => true), ...refused.map(() => false)])
    expect(result.request).not.toContain("SECRET-CANARY")
    expect(result.changed).toEqual({
      ".env.example": "EDITED-CANARY",
      "src/.env.example": "EDITED-CANARY",
      "src/new": "written",
    })
  },
)

test("exceptions with a folder or at the top are spared from, and still hold in a search", async () => {
  const grant = grantOf(TOOLS, { files: { except: ["keys/*", "./*.key", "!keys/README", "!./public.key"] } })
  const result = await probeClaude(claudeOptions(grant), {
    files: {
      ...holding("SECRET-CANARY", ["keys/a", "keys/b/README", "a.key"]),
      ...holding("OPEN-CANARY", ["keys/README", "public.key", "open"]),
    },
    calls: [read("keys/README"), read("public.key"), grep(), grep("keys"), list(), list("keys")],
  })
  expect(ran(result).slice(0, 2)).toEqual([true, true])
  expect(result.calls.slice(4).map((call) => call.result)).toEqual(["open", "No files found"])
  expect(result.request).not.toContain("SECRET-CANARY")
})

test.each([
  ["excepts it", TOOLS, { except: [".env*"] }, false],
  ["takes it out of read", TOOLS, { read: ["**", "!*.example"] }, false],
  ["excepts it and cannot search", ["Read"], { except: [".env*"] }, true],
])("one agent's ! spares nothing for another that %s", async (_, role, files, leadReads) => {
  const { lead } = grantsOf({
    lead: { role: tools.role(TOOLS), files: { except }, subagents: ["child"] },
    child: { role: tools.role(role), files },
  })
  const { calls } = await probeClaude(
    claudeOptions(lead, { agents: { child: { description: "Child", prompt: "Work." } } }),
    {
      files: { ".env.example": "SPARED-CANARY", open: "OPEN-CANARY" },
      calls: [
        start("child", [read("open"), read(".env.example"), grep(), grep(".env.example"), list()]),
        read(".env.example"),
      ],
    },
  )
  expect(calls[0].child.request).toContain("OPEN-CANARY")
  expect(calls[0].child.request).not.toContain("SPARED-CANARY")
  expect(calls[0].child.calls.at(-1).result).not.toContain(".env")
  expect(calls[1].ran).toBe(leadReads)
})

const permissions = { deny: ["Read(./**/.env*)"] }

test.each([
  ["disallowedTools", { disallowedTools: permissions.deny }, {}],
  ["settings", { settings: { permissions } }, {}],
  ["a settings file", LOAD_SETTINGS, { ".claude/settings.json": JSON.stringify({ permissions }) }],
])("a ! lifts no rule of the caller's in %s", async (_, base, files) => {
  const result = await probeClaude(claudeOptions(grantOf(TOOLS, { files: { except } }), base), {
    files: { ...files, ".env.example": "", open: "" },
    calls: [read("open"), read(".env.example")],
  })
  expect(ran(result)).toEqual([true, false])
})
