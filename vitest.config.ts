import { defineConfig } from "vitest/config"

// Tests import the package by its own name, and so run what `npm run build` made, as Node loads it.
const shared = { testTimeout: 60_000, hookTimeout: 120_000, server: { deps: { external: [/\/dist\//] } } }

const HOSTS = "test/**/*.hosts.test.ts"

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          ...shared,
          name: "node",
          include: ["test/**/*.test.ts"],
          exclude: ["test/browser/**", HOSTS],
        },
      },
      // Real programs can be slow, or find a port taken. A failed assertion is never retried.
      {
        test: {
          ...shared,
          name: "hosts",
          include: [HOSTS],
          retry: { count: 1, condition: /^Test timed out|^listen EADDRINUSE/ },
        },
      },
      // The adapter again with ai 6. Vite loads dist here, so that the aliases reach its imports.
      {
        resolve: { alias: { ai: "ai-6", "@ai-sdk/openai": "ai-sdk-openai-3" } },
        test: {
          ...shared,
          name: "ai-6",
          include: ["test/frameworks/{ai-sdk,scenarios,rules}.test.ts"],
          server: { deps: { inline: [/\/dist\/hosts\/ai-sdk/], external: [/\/dist\//] } },
        },
      },
      { test: { ...shared, name: "browser", include: ["test/browser/**/*.test.ts"] } },
    ],
  },
})
