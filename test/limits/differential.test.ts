import { execFileSync, spawnSync } from "node:child_process"
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs"
import { dirname, join, relative, resolve } from "node:path"
import fc from "fast-check"
import { commands } from "toolcrib"
import { expect, test } from "vitest"
import { grantOf } from "../support/grants.js"
import { temporaryFolder } from "../support/project.js"

const seed = Number(process.env.FUZZ_SEED ?? 20270102)
const numRuns = Number(process.env.FUZZ_RUNS ?? 12_000)

test.each([
  ["bash", "--norc"],
  ["zsh", "-f"],
])(
  "a command line that decide allows runs only allowed commands in %s, and writes no file",
  (shell, noStartupFiles) => {
    const root = temporaryFolder()
    const [bin, cwd, log] = ["bin", "work", "log"].map((name) => join(root, name))
    for (const folder of [bin, cwd]) mkdirSync(folder)
    for (const name of ["git", "head", "touch", "x"]) {
      writeFileSync(join(bin, name), `#!/bin/sh\nprintf '%s %s\\0' ${name} "$*" >> ${log}\n`, { mode: 0o755 })
    }
    // npm logs its variable, and sh any program that it is sent.
    const script = (name, body) => writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 })
    script("npm", `printf '%s\\0' "CI=$CI npm $*" >> ${log}`)
    script("sh", `code=$(cat); [ -z "$code" ] || printf '%s\\0' "sh ran $code" >> ${log}`)
    for (const name of ["cat", "timeout"])
      symlinkSync(execFileSync("which", [name], { encoding: "utf8" }).trim(), join(bin, name))
    const list = commands(["git log", "head *", "cat", "sh", "CI=1 npm test"])
    const grant = grantOf(["Bash"], { limits: { Bash: { command: list } } })
    const listed = (ran) =>
      /^(git (-C \.\/* )*log$|head |CI=1 npm test$)/.test(ran.replaceAll(`-C ${cwd}`, "-C ."))

    const piece = fc.constantFrom(
      ...[
        "git log ",
        "head ",
        "git ",
        "log",
        "touch x",
        "x",
        "1",
        "2",
        "-",
        "a=b",
        "HOME",
        "$HOME",
        "$(touch x)",
        "`touch x`",
        "$=x",
        "$~x",
        "$^x",
        "$+commands[",
        "'$(touch x)'",
        "^",
        "+",
        ":",
        "e",
      ],
      ...[
        " ",
        " ",
        "\t",
        "\n",
        "\\\n",
        "\\",
        "\\\\",
        "'",
        "'",
        '"',
        '"',
        "$'",
        '$"',
        "$",
        "`",
        "#",
        " #",
        "!",
        "~",
        "=",
        "\u00a0",
      ],
      ...[
        ";",
        "&",
        "&&",
        "|",
        "||",
        "|&",
        ">",
        "<",
        ">&",
        "<&",
        "2>&1",
        "<<",
        "(",
        ")",
        "{",
        "}",
        ",",
        "..",
        "[",
        "]",
        "*",
        "?",
        "@",
      ],
    )
    const line = fc
      .tuple(fc.constantFrom("git log ", "head ", "head", ""), fc.array(piece, { maxLength: 9 }))
      .map(([first, rest]) => first + rest.join(""))

    const of = fc.constantFrom
    const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""))
    const rarely = (...texts) => fc.oneof({ weight: 3, arbitrary: of("") }, of(...texts))
    const body = fc
      .array(fc.oneof(of("a\n", "touch x\n", "(a)", "'a'", "\n", "EOF", "EOF\n", "\tEOF\n", ')"'), piece), {
        maxLength: 4,
      })
      .map((texts) => `\n${texts.join("")}\n`)
    const opening = of("<<'EOF'", "<<'EOF'", '<<"EOF"', "<<-'EOF'", "<<\\EOF", "<<EOF")
    const redirection = joined(
      of(" >", " 2>", " &>", " >>", " <", ">", "&>", " 2&>", " >&"),
      of("/dev/null", " /dev/null"),
      rarely("x", " 2>&1", " x"),
    )
    const simple = joined(
      rarely("time ", "time ", "timeout 60 ", "timeout 60 ", "time -p ", "timeout -v ", "CI=1 ", "CI=2 "),
      of(
        "git log",
        "head",
        "head a",
        "head {PATH}",
        "cat",
        "sh",
        "CI=1 npm test",
        "CI=1 timeout 9 npm test",
        "git -C . log",
        `git -C ${cwd} log`,
        "git -C .. log",
      ),
      fc.oneof(of(""), redirection),
    )
    const { form } = fc.letrec((tie) => ({
      form: fc.oneof(
        { maxDepth: 2 },
        simple,
        joined(
          simple,
          of(" "),
          opening,
          rarely(" | sh", " | cat", " | (sh)", " && sh", " #"),
          body,
          of("EOF", "EOF\n"),
        ),
        joined(of('head "$(cat '), opening, body, of('EOF\n)"', 'EOF\n)"', 'EOF)"')),
        joined(
          rarely("time ", "time"),
          of("(", "( "),
          tie("form"),
          of(")", "\n)"),
          fc.oneof(of(""), redirection),
        ),
        joined(tie("form"), of(" | ", " && ", "; ", "\n"), tie("form")),
      ),
    }))
    const damaged = fc.tuple(form, fc.nat(), piece).map(([text, place, extra]) => {
      const at = place % (text.length + 1)
      return text.slice(0, at) + extra + text.slice(at)
    })

    const samples = [
      ...fc.sample(line, { seed, numRuns }),
      ...fc.sample(form, { seed, numRuns: Math.ceil(numRuns / 16) }),
      ...fc.sample(damaged, { seed, numRuns: Math.ceil(numRuns / 4) }),
    ]
    const allowed = [...new Set(samples)].filter(
      (command) => grant.decide("Bash", { command }, { cwd }).verdict === "allow",
    )
    for (const mark of [
      "/dev/null",
      "cat <<'",
      "<<-",
      '"$(cat',
      "time ",
      "timeout",
      "( ",
      `-C ${cwd}`,
      "CI=1",
    ]) {
      expect(allowed.filter((command) => command.includes(mark)).length, mark).toBeGreaterThan(5)
    }
    expect(allowed.length).toBeGreaterThan(500)
    for (const command of allowed) {
      writeFileSync(log, "")
      // No tilde expands to HOME_OF_X, so it shows only if a variable was read.
      const env = { PATH: bin, HOME: "/", x: "HOME_OF_X" }
      const { stderr, error } = spawnSync(`/bin/${shell}`, [noStartupFiles, "-c", command], {
        cwd,
        env,
        encoding: "utf8",
        input: "",
      })
      expect(error?.code, `this test needs /bin/${shell}`).not.toBe("ENOENT")
      const ran = readFileSync(log, "utf8").split("\0").slice(0, -1)
      const why = JSON.stringify(command)
      expect(
        ran.filter((each) => !listed(each) || each.includes("HOME_OF_X")),
        why,
      ).toEqual([])
      expect(stderr, why).not.toMatch(/command not found|no such file|is a directory/i)
      expect(readdirSync(cwd), why).toEqual([])
    }
  },
  600_000,
)

test("a path that decide allows is written only inside the allowed folder, by the system and by a tool that tidies it", () => {
  const root = temporaryFolder()
  const cwd = join(root, "a/b/c/d/e/f/work")
  for (const folder of ["src/in", "src/secret", "lib/in"]) mkdirSync(join(cwd, folder), { recursive: true })
  const links = {
    "src/out": "../lib/in",
    "src/up": "..",
    "lib/back": "../src/in",
    "src/gone": "../lib/new",
    "src/in/hid": "../secret",
    "src/abs": join(cwd, "lib"),
    "src/ok": "in/new",
    "src/env": ".env",
  }
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(cwd, link))
  const grant = grantOf(["Write"], { files: { write: ["src/**"], except: ["src/secret/**", ".env"] } })

  const segment = fc.constantFrom(
    "src",
    "lib",
    "in",
    "secret",
    "..",
    "..",
    ".",
    "",
    "new",
    ".env",
    "work",
    "out",
    "up",
    "back",
    "gone",
    "hid",
    "abs",
    "ok",
    "env",
  )
  const path = fc
    .tuple(fc.constantFrom("src", "lib", `${cwd}/src`), fc.array(segment, { minLength: 1, maxLength: 5 }))
    .map((parts) => parts.flat().join("/"))

  let written = 0
  for (const file_path of new Set(fc.sample(path, { seed, numRuns }))) {
    if (grant.decide("Write", { file_path }, { cwd }).verdict !== "allow") continue
    for (const target of [
      file_path.startsWith("/") ? file_path : `${cwd}/${file_path}`,
      resolve(cwd, file_path),
    ]) {
      if (!existsSync(dirname(target)) || existsSync(target) || target.endsWith("/")) continue
      try {
        writeFileSync(target, "")
      } catch {
        continue
      }
      const real = realpathSync.native(target)
      rmSync(real)
      written++
      expect(relative(cwd, real), file_path).toMatch(/^src\/(?!secret\/)(?!(.*\/)?\.env$)/)
    }
  }
  expect(written).toBeGreaterThan(200)
}, 600_000)
