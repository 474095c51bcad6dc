// Writers that share a file take turns by claims in a folder beside it. A claim's name says when it was made.

const STALE_MS = 2000
const CLAIM = /^(\d+)-[\da-f-]{36}$/

export function newClaim(): string {
  return `${Date.now()}-${crypto.randomUUID()}`
}

/** Undefined for a name that is no claim. */
export function claimState(name: string): "standing" | "stale" | undefined {
  const made = CLAIM.exec(name)?.[1]
  if (made === undefined) return undefined
  return Math.abs(Date.now() - Number(made)) < STALE_MS ? "standing" : "stale"
}
