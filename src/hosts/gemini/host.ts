import type { Host } from "../host.js"

export const gemini: Host = {
  name: "gemini",
}
