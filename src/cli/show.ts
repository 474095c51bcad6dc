import * as Effect from "effect/Effect"
import { compiled, loadProject, type Project } from "../project/config.js"
import { grantNamed } from "../review/named.js"
import { overviewOf } from "../review/show.js"
import { HOSTS } from "./hosts.js"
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
    const project = yield* loadProject(config)
    const policy = compiled(project.data)
    if (agent !== undefined) yield* grantNamed(policy.grants, agent)
    const out = yield* stdout
    const text = agent === undefined ? overviewText : agentText
    const print = { text, json: asJson, markdown: overviewMarkdown, html: overviewHtml }[format]
    out.say(print(yield* overviewOf(policy, agent, (name) => placesOf(project, name)), out))
    return 0 as const
  },
)

function placesOf(project: Project, agent: string): readonly string[] {
  const { hosts, main } = project.data
  return HOSTS.flatMap(({ name, placeOf, staleFiles }) => {
    // Only what `staleFiles` keeps is there without `hosts`.
    if (!hosts?.includes(name) && !staleFiles) return []
    if (placeOf) return placeOf(project, agent) ?? []
    return agent === main ? `${name}, as the main agent` : []
  })
}
