import { defineConfig } from "vitest/config"

// Tests import the package by its own name, and so run what `npm run build` made, as Node loads it.
const shared = { testTimeout: 60_000, hookTimeout: 120_000, server: { deps: { external: [/\/dist\//] } } }

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { ...shared, name: "node", include: ["test/**/*.test.ts"], exclude: ["test/browser/**"] } },
      { test: { ...shared, name: "browser", include: ["test/browser/**/*.test.ts"] } },
    ],
  },
})
