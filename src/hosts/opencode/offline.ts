import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"

/**
 * Makes `home` that of a user whose model is at `url`, and gives the variables with which opencode calls nothing else.
 * The built-ins depend on the model's name.
 */
export function offline(home: string, url: string, config: object, model = "model"): Record<string, string> {
  const folder = join(home, ".config/opencode")
  const scripted = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: url, apiKey: "none" },
    models: { [model]: {} },
  }
  mkdirSync(folder, { recursive: true })
  writeFileSync(
    join(folder, "opencode.json"),
    JSON.stringify({
      ...config,
      provider: { scripted },
      enabled_providers: ["scripted"],
      model: `scripted/${model}`,
      snapshot: false,
      agent: { title: { disable: true }, ...(config as { agent?: object }).agent },
    }),
  )
  return {
    HOME: home,
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    npm_config_offline: "true",
  }
}
