import * as Effect from "effect/Effect"
import { compiled, loadProject } from "../project/config.js"
import { grantNamed } from "../review/named.js"
import { overviewOf } from "../review/show.js"
import { stdout } from "./output.js"
import { asJson } from "./reports/json.js"
import { overviewHtml } from "./reports/show-html.js"
import { overviewMarkdown } from "./reports/show-markdown.js"
import { agentText, overviewText } from "./reports/show-text.js"
import type { GlobalOptions, Outcome } from "./run.js"

interface ShowOptions extends GlobalOptions {
  readonly format: "text" | "json" | "markdown" | "html"
}

export const showCommand: (agent: string | undefined, options: ShowOptions) => Outcome = Effect.fnUntraced(
  function* (agent, { config, format }) {
    const policy = compiled((yield* loadProject(config)).data)
    if (agent !== undefined) yield* grantNamed(policy.grants, agent)
    const out = yield* stdout
    const text = agent === undefined ? overviewText : agentText
    const print = { text, json: asJson, markdown: overviewMarkdown, html: overviewHtml }[format]
    out.say(print(yield* overviewOf(policy, agent), out))
    return 0 as const
  },
)
