// The SDKs run in the test's own process and read keys, endpoints and tracing settings from the environment.
// Import this before any of them.
for (const name of Object.keys(process.env)) {
  if (!/^(PATH|NODE_ENV|VITEST.*)$/.test(name)) delete process.env[name]
}
Object.assign(process.env, { OPENAI_AGENTS_DISABLE_TRACING: "1", LANGSMITH_TRACING: "false" })
