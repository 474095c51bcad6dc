import { isRecord } from "../../runtime/lists.js"
import { lookalike } from "../../runtime/names.js"
import type { Fields, Message } from "../transport/message.js"

/** What passes besides tools. A resource can give all that a tool would, so neither passes unasked. */
export interface Features {
  readonly resources?: boolean
  readonly prompts?: boolean
}

type Feature = keyof Features

/** Any other request is refused: an extension could be a second way to run a tool. */
const REQUESTS = new Map<string, Feature | "always">([
  ...[
    "initialize",
    "server/discover",
    "ping",
    "logging/setLevel",
    "subscriptions/listen",
    "tools/list",
    "tools/call",
    "tasks/get",
    "tasks/result",
    "tasks/list",
    "tasks/update",
    "tasks/cancel",
  ].map((method) => [method, "always"] as const),
  ...["list", "templates/list", "read", "subscribe", "unsubscribe"].map(
    (action) => [`resources/${action}`, "resources"] as const,
  ),
  ["prompts/list", "prompts"],
  ["prompts/get", "prompts"],
])

const COMPLETIONS = new Map<unknown, Feature>([
  ["ref/resource", "resources"],
  ["ref/prompt", "prompts"],
])

/** Why a client's request does not pass. */
export function refuseRequest(features: Features, { method, params }: Message): string | undefined {
  const needs = method === "completion/complete" ? completed(params ?? {}) : REQUESTS.get(method as string)
  if (needs === undefined) return "the proxy does not pass it on"
  return needs === "always" || features[needs] ? undefined : `the proxy was started without --${needs}`
}

function completed(params: Fields): Feature | undefined {
  const { ref } = params
  const plain = isRecord(ref) && !lookalike(params, ["ref"]) && !lookalike(ref, ["type"])
  return plain ? COMPLETIONS.get(ref.type) : undefined
}

export function passesNotification(features: Features, method: string): boolean {
  const [kind, topic] = method.split("/")
  return (
    kind === "notifications" && ((topic !== "resources" && topic !== "prompts") || features[topic] === true)
  )
}

/** The answer to `initialize` or `server/discover`, less the capabilities that do not pass. */
export function passedCapabilities({ resources, prompts }: Features, result: Fields): Fields {
  if (!isRecord(result.capabilities)) return result
  const capabilities = {
    ...result.capabilities,
    ...(!resources && { resources: undefined }),
    ...(!prompts && { prompts: undefined }),
    ...(!resources && !prompts && { completions: undefined }),
  }
  return privately({ ...result, capabilities })
}

/** The params of `subscriptions/listen`, less the topics that do not pass. */
export function allowedTopics(
  { resources, prompts }: Features,
  params: Fields | undefined,
): Fields | undefined {
  if (!isRecord(params?.notifications)) return params
  const notifications = {
    ...params.notifications,
    ...(!resources && { resourcesListChanged: undefined, resourceSubscriptions: undefined }),
    ...(!prompts && { promptsListChanged: undefined }),
  }
  return { ...params, notifications }
}

/** What was cut down for one agent must not be cached for another. */
export function privately(result: Fields): Fields {
  return "cacheScope" in result ? { ...result, cacheScope: "private" } : result
}
