import { spawn } from "node:child_process"
import { createInterface } from "node:readline"
import type { Prompt } from "../mcp/oauth/sign-in.js"
import type { Io } from "../project/io.js"
import { quote } from "../runtime/text.js"
import type { Output } from "./output.js"

/** Programs that take a URL as one argument. `start` and the `open` package go through a shell on Windows. */
const OPENERS: Partial<Record<string, readonly [string, ...string[]]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
}

/** `undefined` if there is no terminal. */
export function promptIn(io: Io, err: Output): Prompt | undefined {
  if (!io.stderr.isTTY || !("isTTY" in io.stdin && io.stdin.isTTY)) return undefined
  return (server, url, paste) => {
    err.say(`Sign in to ${quote(server)} at this address:\n\n  ${url.href}\n`)
    err.say("If the browser is on another machine, paste the address that it ends at.")
    const { env, stdin } = io
    const [program, ...args] = env.BROWSER ? [env.BROWSER] : (OPENERS[process.platform] ?? ["xdg-open"])
    // The address is on the screen, so a browser that does not start is no fault.
    spawn(program, [...args, url.href], { env, stdio: "ignore", detached: true })
      .on("error", () => {})
      .unref()
    const lines = createInterface({ input: stdin }).on("line", (line) => {
      if (line.trim() && !paste(line)) err.say("That is not the address that this sign-in ends at.")
    })
    return () => lines.close()
  }
}
