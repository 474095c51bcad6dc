import type { RestrictionKind } from "../restriction.js"
import { quote } from "../text.js"

const lists = new WeakMap<readonly string[], ReadonlySet<string>>()

export const confirmKind: RestrictionKind = {
  key: "confirm",
  on({ id, declaredAs }, { data: { confirm } }) {
    if (!confirm) return []
    if (!lists.has(confirm)) lists.set(confirm, new Set(confirm))
    if (!lists.get(confirm)?.has(declaredAs)) return []
    const reason = `needs approval for each call of ${quote(id)}.`
    return [
      {
        field: "confirm",
        code: "needs-approval",
        data: true,
        description: "needs approval",
        check: () => reason,
        widenedBy: () => [],
      },
    ]
  },
}
