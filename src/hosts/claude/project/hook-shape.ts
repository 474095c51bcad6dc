import { isRecord } from "../../../runtime/lists.js"

const GUARD_EVENTS = ["PreToolUse", "PermissionRequest"]

/** Claude skips a malformed hook of most events. For one that guards tool calls, it drops the whole file. */
export function hasBrokenGuard(hooks: unknown): boolean {
  if (!isRecord(hooks)) return hooks != null
  return GUARD_EVENTS.map((event) => hooks[event]).some(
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

/** Hooks that guard tool calls stand at this key or just below it. Outside `hooks`, they void the file. */
export function holdsGuard(key: string, value: unknown, depth = 3): boolean {
  if (GUARD_EVENTS.includes(key)) return value !== null && !(Array.isArray(value) && value.length === 0)
  return (
    depth > 0 && isRecord(value) && Object.entries(value).some((entry) => holdsGuard(...entry, depth - 1))
  )
}
