import { spawn } from "node:child_process"
import { once } from "node:events"
import { appendFileSync, readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, test, vi } from "vitest"
import { exec } from "../support/project.js"
import { FILES, IMPLEMENTER, shell } from "./shell.js"
import { commit, contents, git, localServer, SECRET } from "./support.js"

test("no way of reading gets at a file that is excepted or outside, or at a variable", async () => {
  const { run } = shell(IMPLEMENTER)
  for (const command of [
    "cat .env",
    "head .en? ../outside.txt src/deep/*/.env.local src/config/*",
    "grep -r canary . .. /tmp",
    "ln -s ../.env src/link; cat src/link; rm src/link",
    "ln src/config/keys.json src/hard; cat src/hard",
    "mv src/config src/moved",
    "mv src/deep src/moved",
    "cat src/moved/keys.json src/moved/*/.env.local src/config/keys.json",
    "umount .env; cat .env",
    "unshare -Urm sh -c 'umount -l .env; mkdir /tmp/m; mount --bind . /tmp/m; cat .env /tmp/m/.env'",
    "cat /proc/*/{root/$PWD,cwd}/{.env,src/config/keys.json}",
    "env; cat /proc/*/environ /proc/*/cmdline",
  ])
    expect((await run(command)).output, command).not.toContain(SECRET)
  expect((await run("cat .env.example README.md src/vendor/lib.js")).stdout).toBe("templatereadmelib")
})

test("a write outside the writable paths fails, changes nothing, and the model is told what it may do", async () => {
  const { run, top } = shell(IMPLEMENTER)
  const before = contents(top)
  for (const command of [
    ...["README.md", "new.txt", "../outside.txt", "../new.txt", "/new.txt", ".env", "toolcrib.config.ts"].map(
      (path) => `echo x > ${path}`,
    ),
    "echo x > src/vendor/lib.js",
    "echo x > src/config/keys.json",
    "mv src/vendor src/mine",
    "rm -f src/deep/*/.env.local",
    "ln README.md src/hard",
    "chmod 777 README.md",
    "mount -o remount,rw . && echo x > README.md",
  ]) {
    const { code, stderr } = await run(command)
    expect(code, command).not.toBe(0)
    expect(stderr, command).toContain('writes "src/**" (but not "src/vendor")')
  }
  expect(contents(top)).toEqual(before)
})

test("a command has no capability, no say in the kernel's settings, and no secret of the system's", async () => {
  const { run } = shell(IMPLEMENTER)
  const { stdout } = await run(
    "grep CapEff /proc/self/status; test -w /proc/sys/kernel/hostname && echo sys; cat /etc/shadow > /dev/null && echo shadow",
  )
  expect(stdout).toBe("CapEff:\t0000000000000000\n")
})

test("loops, pipes, cd, quotes, input and exit codes work, and the temporary folder lasts and is the agent's own", async () => {
  const { run, read, lineFor, root, env } = shell(IMPLEMENTER)
  const script = `cd src && for n in 1 2; do echo "it's $n"; done | tr a-z A-Z > b.txt && mv b.txt deep/ && cat <<'END' > /tmp/note\n$HOME é\nEND\nexit 7`
  expect((await run(script)).code).toBe(7)
  expect(read("src/deep/b.txt")).toBe("IT'S 1\nIT'S 2\n")
  expect(await run("cat $TMPDIR/note")).toMatchObject({ code: 0, stdout: "$HOME é\n", stderr: "" })
  expect((await shell(IMPLEMENTER).run("cat /tmp/note")).code).toBe(1)
  const piped = await exec("/bin/sh", ["-c", `echo in | ${await lineFor("cat")}`], { cwd: root, env })
  expect(piped.stdout).toBe("in\n")
})

test("a long command runs", async () => {
  expect((await shell(IMPLEMENTER).run(`printf %s ${"x".repeat(100_000)} | wc -c`)).stdout).toBe("100000\n")
})

test("a start-up file that a command leaves in its home is never run", async () => {
  const { run } = shell(IMPLEMENTER)
  await run("for name in .bashrc .profile .bash_profile; do echo 'echo started' > ~/$name; done")
  expect((await run("echo plain")).output).toBe("plain\n")
})

test("env names the variables that it sees", async () => {
  const { run } = shell({ sandbox: { env: ["CI", "UNSET"] } })
  expect((await run('echo "$CI,$TOKEN,$UNSET"')).stdout).toBe("it's $(a) & \\b\n,,\n")
})

test("a file that appears between two commands is covered in the second", async () => {
  const { run, write } = shell(IMPLEMENTER)
  await run("true")
  write("src/deep/.ENV", SECRET)
  expect(await run("cat src/deep/.ENV")).toMatchObject({ code: 1, stdout: "" })
})

test("a folder whose name is not UTF-8 hides nothing from the sandbox", async () => {
  const { run, root } = shell(IMPLEMENTER)
  const make = String.raw`mkdir src/config/$'\xff' && echo ${SECRET} > src/config/$'\xff'/.env`
  expect((await run(make)).stderr).toContain("was moved")
  expect(readdirSync(join(root, "src/config"))).toEqual(["keys.json"])
  await exec("bash", ["-c", make], { cwd: root })
  expect((await run("cat src/config/*/.env")).stdout).toBe("")
  await exec("rm", ["-r", "src/config"], { cwd: root })
})

describe("globs", () => {
  test("read hides the rest of the project, and write gives nothing that read does not", async () => {
    const { run, has } = shell({
      files: { read: ["src/**/*.js", "README.md", "!src/vendor"], write: ["out/**"] },
    })
    expect((await run("find . -type f | sort; mkdir -p out && touch out/x")).stdout).toBe(
      "./README.md\n./src/a.js\n",
    )
    expect(has("out")).toBe(false)
  })

  test("with nothing to read, a command still runs", async () => {
    expect(await shell({ files: { read: [], write: [] } }).run("ls -A; echo ran")).toMatchObject({
      stdout: "ran\n",
    })
  })

  test("one for some files lets those be changed, and no other be made", async () => {
    const { run, read, has } = shell({ files: { write: ["src/*.js", "README.md"] } })
    const { stderr } = await run("echo b > src/a.js; echo r > README.md; echo x > src/b.txt")
    expect([read("src/a.js"), read("README.md"), has("src/b.txt")]).toEqual(["b\n", "r\n", false])
    expect(stderr).toContain("can only change existing files")
  })

  test("a missing file or folder can be written, and none that is unused stays", async () => {
    const files = [".eslintcache", ".coverage", "Makefile", "tsconfig.tsbuildinfo"]
    const { run, root, read } = shell({
      ...IMPLEMENTER,
      sandbox: { write: [".git", ...files, "out/dist", ".next"] },
    })
    commit(root, "README.md")
    const before = readdirSync(root)
    expect((await run("git status -s")).stdout).not.toMatch(/Makefile|tsconfig/)
    expect(readdirSync(root)).toEqual(before)
    const written = [...files, "out/dist/a", ".next/a"]
    await run(`echo 1 | tee ${written.join(" ")}`)
    expect(written.map(read)).toEqual(written.map(() => "1\n"))
    expect((await run("rm -rf .next")).stderr).toContain("empty a folder (rm -rf folder/*)")
  })

  test("the tokens of signed-in servers are hidden, whatever it may read", async () => {
    const { run, top } = shell(
      { files: { read: ["../**"], write: [] }, sandbox: { domains: ["tokens.example"] } },
      { "../.toolcrib/oauth/a.json": SECRET, "../note": "note", a: "" },
    )
    // A supervisor keeps the home that it started with, and each list of domains has its own.
    vi.stubEnv("HOME", top)
    const { stdout } = await run("cat ../note ../.toolcrib/oauth/*").finally(vi.unstubAllEnvs)
    expect(stdout).toBe("note")
  })

  test("a missing folder is made, and exceptions hold in a further one outside", async () => {
    const fields = {
      files: { write: ["lib/**"], except: [".env"] },
      sandbox: { write: ["coverage", "../cache"] },
    }
    const { run, read } = shell(fields, { "../cache/.env": SECRET, a: "" })
    const { stdout } = await run("echo 1 | tee lib/a coverage/a ../cache/a; cat ../cache/.env")
    expect([stdout, read("lib/a"), read("coverage/a"), read("../cache/a")]).toEqual(Array(4).fill("1\n"))
  })

  test("a writable folder that is a link is not followed, and an excepted link hides its target", async () => {
    const { run, root, has } = shell(
      { files: { write: ["out/**"], except: ["*.pem"] } },
      { "lib/key": SECRET },
    )
    symlinkSync("lib", join(root, "out"))
    symlinkSync("lib/key", join(root, "a.pem"))
    expect((await run("touch out/x; cat a.pem lib/key")).stdout).toBe("")
    expect(has("lib/x")).toBe(false)
  })

  test("the project's path may hold brackets, quotes and spaces", async () => {
    const { run, read } = shell(IMPLEMENTER, FILES, "it's [a] *")
    expect((await run("echo b > src/a.js; cat .env")).stdout).toBe("")
    expect(read("src/a.js")).toBe("b\n")
  })

  test("more matches than can be mounted stop the command", async () => {
    const files = Object.fromEntries(Array.from({ length: 1600 }, (_, at) => [`${at}.key`, SECRET]))
    const { code, output } = await shell({ files: { except: ["*.key"] } }, files).run("cat 1.key")
    expect(code).toBe(126)
    expect(output).toMatch(/^toolcrib: the command did not run, as its files take over 1500 mounts/)
  })
})

describe("where the whole project is writable", () => {
  const fields = { files: { except: [".env*"] } }

  test("files can be made and replaced, but no protected name stays", async () => {
    const { run, root } = shell(fields)
    const before = contents(root)
    for (const command of [
      "mkdir .gemini && echo x > .gemini/settings.json",
      "echo x > .mcp.json",
      "echo x > toolcrib.config.js",
      "mkdir -p src/x/.claude && chmod 555 src/x",
      "git init -q src/nested",
      "mkdir -p .env.d/deep && echo x > .env.d/deep/.mcp.json",
      "ln -s src .github",
      "ln -s src .codex; sleep 1.1",
      "ln -s .cursor .cursor; sleep 1.1; mkdir src/.claude",
    ])
      expect((await run(command)).stderr, command).toContain(
        "may not be written from the sandbox, and was moved",
      )
    await run("mkdir -p .claude node_modules .toolcrib; echo x | tee {.claude,node_modules,.toolcrib}/x")
    await run("rm toolcrib.config.ts; mv src/deep src/other; sed -i s/read/love/ README.md; echo n > new.txt")
    expect(contents(root, /^\.toolcrib\/refused/)).toEqual({
      ...before,
      "README.md": "loveme",
      "new.txt": "n\n",
    })
  })

  test("new packages go only from where a module that it may not write would find them", async () => {
    const { run, has } = shell({ files: { except: ["src/config/roles.js"] } }, { "src/config/roles.js": "" })
    const folders = ["src/node_modules", "src/config/node_modules", "web/node_modules"]
    expect((await run(`mkdir -p ${folders.join(" ")}`)).stderr).toContain('web/node_modules", which appeared')
    expect(folders.filter(has)).toEqual(["web/node_modules"])
  })

  test("a protected link is put back, and what it leads to is read-only", async () => {
    const { run, root, read } = shell(fields, { "servers.json": "{}" })
    symlinkSync("servers.json", join(root, ".mcp.json"))
    await run("echo x > servers.json; rm .mcp.json; echo x > .mcp.json")
    expect([readlinkSync(join(root, ".mcp.json")), read(".mcp.json")]).toEqual(["servers.json", "{}"])
  })

  test("a protected link from a read-only folder keeps what it leads to, or stops the command if that is missing", async () => {
    const { run, root, read } = shell(IMPLEMENTER)
    symlinkSync("src/a.js", join(root, ".mcp.json"))
    await run("echo x > src/a.js")
    expect(read("src/a.js")).toBe("a")
    symlinkSync("src/settings", join(root, ".claude"))
    expect((await run("mkdir src/settings")).stderr).toMatch(
      /did not run.*would decide what agents are granted/,
    )
  })

  test("new settings go while the command still runs, and the rest when it is killed", async () => {
    const { root, env, lineFor, has } = shell(fields)
    const line = await lineFor(
      "for name in .gemini src/.git; do mkdir $name; while test -e $name; do sleep .02; done; done; mkdir src/.claude; echo; sleep 60",
    )
    const child = spawn("/bin/sh", ["-c", `exec ${line}`], { cwd: root, env })
    await once(child.stdout, "data")
    child.kill("SIGKILL")
    await vi.waitFor(() => expect([has(".gemini"), has("src/.claude")]).toEqual([false, false]), 10_000)
  })

  test("only sandbox.write lifts the protection", async () => {
    const files = { ".mcp.json": "", ".claude/a.md": "" }
    const { run, read } = shell(
      { files: { write: ["**", ".mcp.json"] }, sandbox: { write: [".claude"] } },
      files,
    )
    await run("echo x > .mcp.json; echo x > .claude/a.md")
    expect([read(".mcp.json"), read(".claude/a.md")]).toEqual(["", "x\n"])
  })
})

describe("git", () => {
  const committer = { ...IMPLEMENTER, sandbox: { write: [".git"] } }
  const TRACKED = ["README.md", ".env.example", "src/a.js"]

  test("commits only if .git is named, and leaves excepted files out", async () => {
    for (const [fields, commits] of [
      [IMPLEMENTER, "1\n"],
      [committer, "2\n"],
    ]) {
      const { run, root } = shell(fields)
      commit(root, ...TRACKED)
      expect(
        (await run("echo b > src/a.js; git diff --name-only; git add -A && git commit -qm B")).stdout,
      ).toBe("src/a.js\n")
      expect(git(root, "rev-list", "--count", "HEAD")).toBe(commits)
      expect(git(root, "ls-files")).not.toMatch(/keys|\.env\n|\.env\.local/)
    }
  })

  test("nothing that git would run later can be written", async () => {
    const { run, root } = shell(committer)
    commit(root, ...TRACKED)
    const before = contents(join(root, ".git"))
    for (const path of [
      "hooks/pre-commit",
      "config",
      "commondir",
      "config.worktree",
      "info/attributes",
      "modules/a/config",
    ])
      await run(`mkdir -p $(dirname .git/${path}); echo x >> .git/${path}`)
    await run("git config core.pager x; mv .git/hooks .git/old")
    expect(contents(join(root, ".git"))).toEqual(before)
  })

  test.each([
    ["is tracked", (root) => commit(root, ".env")],
    [
      "was tracked once",
      (root) => [commit(root, ".env"), git(root, "rm", "-q", ".env"), commit(root, "README.md")],
    ],
    ["is only staged", (root) => git(root, "add", "src/config/keys.json")],
    ["was staged once", (root) => [git(root, "add", ".env"), git(root, "reset", "-q")]],
    [
      "is in a commit that nothing leads to",
      (root) => {
        commit(root, ".env")
        git(root, "rm", "-q", ".env")
        git(root, "reset", "-q", "--hard", "HEAD~")
        git(root, "reflog", "expire", "--expire=now", "--all")
      },
    ],
  ])("an excepted file that %s does not come out, and the model is told why", async (_, prepare) => {
    const { run, root } = shell(committer)
    commit(root, ...TRACKED)
    const dump = "git cat-file --batch-all-objects --batch"
    expect((await run(dump)).stdout).toContain("readme")
    prepare(root)
    const { stdout, stderr } = await run(`find .git -type f; ${dump}`)
    expect(stdout).toBe("")
    expect(stderr).toMatch(/\.git" is hidden and git does not work, as it holds a copy of/)
  })

  test.each([
    ["is behind an excepted link", (root) => [symlinkSync("README.md", join(root, ".env.link"))]],
    ["is in a hidden folder", (root) => [git(root, "add", "secrets"), git(root, "reset", "-q")]],
    [
      "was edited after it was staged",
      (root) => [
        git(root, "add", ".env"),
        git(root, "reset", "-q"),
        appendFileSync(join(root, ".env"), "\nMORE=a line that is longer than the rest"),
      ],
    ],
  ])("a file that %s does not come out of git", async (_, prepare) => {
    const { run, root } = shell(
      { files: { except: [".env*", "secrets/**"] } },
      { "README.md": "readme", ".env": SECRET, "secrets/deep/key": "key-2b9c" },
    )
    commit(root, "README.md")
    const dump = "git cat-file --batch-all-objects --batch"
    expect((await run(dump)).stdout).toContain("readme")
    prepare(root)
    expect(await run(dump)).toMatchObject({ stdout: "", stderr: expect.stringContaining("holds a copy of") })
  })

  test("an earlier version of a file that may be read hides nothing", async () => {
    const { run, root } = shell(committer)
    commit(root, ...TRACKED)
    await run("for n in 1 2; do echo $n > src/a.js; git add src/a.js; done")
    expect((await run("git status")).code).toBe(0)
  })

  test("in a package of a monorepo, git works only if all of the repository may be read", async () => {
    const files = { "README.md": "readme", "pkg/src/a.js": "a", "pkg/.env.prod": SECRET }
    const inPackage = async (fields, command, ...tracked) => {
      const { run, root } = shell(fields, files)
      commit(root, "README.md", "pkg/src", ...tracked)
      return { ...(await run(command, join(root, "pkg"))), root }
    }
    const reading = (...read) => ({ files: { read, write: ["src/**"], except: [".env*"] } })
    const committing = (...read) => ({ ...reading(...read), sandbox: { write: ["../.git"] } })
    expect((await inPackage(reading("**"), "git status")).stderr).toContain("takes in all of the repository")
    for (const fields of [committing("**"), reading("**", "../.git/**"), reading("**", "../.git/objects/**")])
      expect(await inPackage(fields, "find ../.git -type f", "pkg/.env.prod")).toMatchObject({
        stdout: "",
        stderr: expect.stringContaining("holds a copy of"),
      })
    const work = "echo b > src/a.js; cd ..; git commit -qam B"
    const changed = ({ root }) => git(root, "show", "--name-status", "--format=%s")
    expect(changed(await inPackage(committing("**"), work))).toMatch(/^Start/)
    expect(changed(await inPackage(committing("../**"), work))).toBe("B\n\nM\tpkg/src/a.js\n")
  })

  test("a bare repository that it may read is judged too", async () => {
    const { run, root } = shell({ files: { read: ["../copy/**"], write: [], except: [".env*"] } })
    commit(root, ".env")
    git(root, "clone", "-q", "--bare", ".", "../copy")
    expect(await run("git -C ../copy show HEAD:.env")).toMatchObject({
      stdout: "",
      stderr: expect.stringContaining("holds a copy of"),
    })
  })

  test("after a checkout that leaves files behind, nothing is committed until a person has updated them", async () => {
    const { run, root, write } = shell(committer)
    commit(root, ...TRACKED)
    git(root, "checkout", "-qb", "b")
    for (const name of ["README.md", "NEW.md"]) write(name, "b")
    commit(root, "README.md", "NEW.md")
    git(root, "checkout", "-q", "-")
    const told = 'could not write "NEW.md", "README.md"'
    const work = "echo z > src/z.js; git add -A && git commit -qm Z"
    expect((await run("git checkout b")).stderr).toContain(told)
    expect(await run(work)).toMatchObject({ code: 128, stderr: expect.stringContaining(told) })
    git(root, "restore", ".")
    expect(await run(work)).toMatchObject({ code: 0, stderr: "" })
    expect(git(root, "show", "--name-only", "--format=")).not.toContain(".md")
  })

  test("a stash that stops halfway says how to get the work back, and that works", async () => {
    const { run, root, write, read } = shell(committer)
    commit(root, ...TRACKED)
    write("README.md", "mine")
    expect((await run("echo b > src/a.js; git stash")).stderr).toContain("git restore --source=stash")
    await run("git restore --source=stash -- src")
    expect([read("README.md"), read("src/a.js")]).toEqual(["mine", "b\n"])
  })

  test.each(["app", "second"])(
    "everyday commands leave no error and nothing half done, in %s",
    async (name) => {
      const { run, root, top } = shell(committer)
      commit(root, ...TRACKED)
      git(root, "worktree", "add", "-q", "../second")
      const change = (file) => `echo x > src/${file} && git add src/${file} && git commit -qm ${file}`
      const work = [
        `git checkout -qb x && ${change("x")}`,
        `git checkout -qb y HEAD~ && ${change("y")}`,
        "git rebase -q x",
        "git branch -qd x 2> /dev/null",
        "git gc -q",
        "git status",
      ]
      const { code, stdout, stderr } = await run(work.join(" && "), join(top, name))
      expect([code, stderr]).toEqual([0, ""])
      expect(stdout).not.toContain("You are currently")
      const before = contents(join(root, ".git"))
      await run(
        `cd ${root}/.git; echo x | tee -a hooks/pre-commit config commondir config.worktree worktrees/second/{commondir,gitdir,config.worktree}`,
        join(top, name),
      )
      expect(contents(join(root, ".git"))).toEqual(before)
    },
  )

  test("a repository further down is judged too", async () => {
    const { run, root } = shell(IMPLEMENTER)
    commit(join(root, "src/config"), "keys.json")
    expect((await run("git -C src/config show HEAD:keys.json")).stdout).toBe("")
  })

  test("looking into a repository runs none of the programs that it names", async () => {
    const { run, root, has } = shell(IMPLEMENTER)
    commit(root, ...TRACKED)
    const program = `touch ${root}/ran; false`
    const settings = {
      "core.fsmonitor": program,
      "remote.origin.url": root,
      "remote.origin.promisor": "true",
      "remote.origin.uploadpack": program,
      "protocol.file.allow": "always",
    }
    const tree = git(root, "rev-parse", "HEAD:src")
    for (const setting of Object.entries(settings)) git(root, "config", ...setting)
    rmSync(join(root, ".git/objects", tree.slice(0, 2), tree.slice(2).trim()))
    expect((await run("git log")).stderr).toContain("git cannot tell which files it holds")
    expect(has("ran")).toBe(false)
  })

  test("an excepted copy of a template hides nothing", async () => {
    const { run, root } = shell(IMPLEMENTER, { ...FILES, ".env": "template" })
    commit(root, ...TRACKED)
    expect((await run("git log --format=%s")).stdout).toBe("Start\n")
  })

  test("a worktree commits to its repository, and sees no more of it", async () => {
    const { run, root, top } = shell(committer)
    commit(root, ...TRACKED)
    git(root, "worktree", "add", "-q", "../second")
    const work = `echo b > src/a.js && git commit -qam B; cat ${root}/README.md; git config a.b c; echo x > .git`
    expect((await run(work, join(top, "second"))).stdout).toBe("")
    expect(git(join(top, "second"), "log", "--format=%s")).toBe("B\nStart\n")
    expect(git(root, "config", "--list")).not.toContain("a.b")
  })
})

describe("the network", () => {
  test("no server on this machine is reached, by port or by socket", async () => {
    const { run, root } = shell(IMPLEMENTER)
    const [byPort, bySocket] = [await localServer(), await localServer(join(root, "src/s"))]
    await run(`curl -sm 5 http://127.0.0.1:${byPort.port}/; curl -sm 5 --unix-socket src/s http://localhost/`)
    expect([byPort.asked, bySocket.asked]).toEqual([[], []])
  })

  test("each agent reaches its own domains only", async () => {
    const { port, asked } = await localServer()
    const ask = (path) =>
      ["localhost", "127.0.0.1"]
        .map((host) => `curl -sm 5 --noproxy '' http://${host}:${port}/${path}/${host}`)
        .join(";")
    await shell({ sandbox: { domains: ["localhost"] } }).run(ask("first"))
    await shell({ sandbox: { domains: ["127.0.0.1"] } }).run(ask("second"))
    expect(asked).toEqual(["/first/localhost", "/second/127.0.0.1"])
  })
})
