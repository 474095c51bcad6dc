import type { Host } from "../host.js"

export const copilot: Host = {
  name: "copilot",
}
