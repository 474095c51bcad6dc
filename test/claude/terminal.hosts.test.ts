import { execFileSync } from "node:child_process"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { expect, onTestFinished, test } from "vitest"
import { bash, write } from "../support/claude.js"
import { CLAUDE, heldProject } from "../support/claude-command.js"

test("in a terminal, a person reads and answers an approval, and their own commands stay their own", async () => {
  const user = await heldProject(
    `main: "a", agents: { a: {
    role: r("Write", "Bash"), files: { write: ["src/**"] }, confirmUnless: { Bash: { command: commands(["touch src/free"]) } } } }`,
    { "src/.keep": "" },
  )
  const calls = [
    write("src/a"),
    write("out"),
    bash("touch src/free"),
    bash("touch src/yes yes"),
    bash("touch src/no"),
  ]
  await user.scripted(calls, async (prompt, env) => {
    const tmux = (...args) =>
      execFileSync("tmux", ["-S", join(user.home, "tmux"), ...args], { env, encoding: "utf8" })
    const screen = (text) =>
      expect.poll(() => tmux("capture-pane", "-p"), { timeout: 30_000, interval: 300 }).toMatch(text)
    tmux(
      "new-session",
      "-d",
      "-x",
      "200",
      "-y",
      "60",
      "-c",
      user.root,
      CLAUDE,
      "--permission-mode",
      "default",
      prompt,
    )
    onTestFinished(() => {
      const pid = tmux("display-message", "-p", "#{pane_pid}").trim()
      // Asked to end, it would go on writing in the home that is about to be removed.
      process.kill(Number(pid), "SIGKILL")
    })

    await screen(/touch src\/yes yes\s.*Do you want to proceed/s)
    tmux("send-keys", "Enter")
    await screen(/touch src\/no\s.*Do you want to proceed/s)
    tmux("send-keys", "Escape")
    await screen(/Interrupted/)
    tmux("send-keys", "!")
    tmux("send-keys", "touch mine", "Enter")
    await expect.poll(() => existsSync(join(user.root, "mine")), { timeout: 20_000 }).toBe(true)
  })
  const names = ["src/a", "out", "src/free", "src/yes", "yes", "src/no"]
  expect(names.filter((name) => existsSync(join(user.root, name)))).toEqual(["src/a", "src/free", "src/yes"])
}, 120_000)
