import { without } from "../lists.js"
import { type Restriction, type RestrictionKind, wideningsOf } from "../restriction.js"
import { quoteAll } from "../text.js"

export const subagentsKind: RestrictionKind = {
  key: "subagents",
  on: ({ does: { starts = [] } }, { data: { subagents } }) =>
    subagents
      ? starts.map(
          (argument): Restriction<readonly string[]> => ({
            field: "subagents",
            code: "subagent",
            argument,
            data: subagents,
            description: `starts ${quoteAll(subagents) || "no agent"}`,
            // By the grant, since a stored session lacks the subagents that were declared after it.
            check(child, { grant }) {
              if (typeof child === "string" && child in grant.subagents) return undefined
              const children = quoteAll(Object.keys(grant.subagents))
              return children ? `${argument} must be one of ${children}.` : "it may start no agent."
            },
            widenedBy: (wide) => wideningsOf("subagents", { allows: without(wide, subagents) }),
          }),
        )
      : [],
}
