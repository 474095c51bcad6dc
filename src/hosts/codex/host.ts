import type { Host } from "../host.js"

export const codex: Host = {
  name: "codex",
}
