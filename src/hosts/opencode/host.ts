import type { Host } from "../host.js"

export const opencode: Host = {
  name: "opencode",
}
