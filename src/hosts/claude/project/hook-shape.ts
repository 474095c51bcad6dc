import { isRecord } from "../../../runtime/lists.js"

/** Claude skips a malformed hook of most events. For one that guards tool calls, it drops the whole file. */
export function hasBrokenGuard(hooks: Readonly<Record<string, unknown>>): boolean {
  return [hooks.PreToolUse, hooks.PermissionRequest].some(
    (matchers) => matchers != null && !(Array.isArray(matchers) && matchers.every(isMatcher)),
  )
}

function isMatcher(value: unknown): boolean {
  return (
    isRecord(value) &&
    typeof (value.matcher ?? "") === "string" &&
    Array.isArray(value.hooks) &&
    value.hooks.every((hook) => isRecord(hook) && typeof hook.type === "string")
  )
}
