// Writers that share a file take turns by claims in a folder beside it. A claim's name says when it was made.

const STALE_MS = 2000
const CLAIM = /^(\d+)-[\da-f-]+$/

/** It must be unique, not secret. To load crypto would cost a hook as much as its write does. */
export function newClaim(): string {
  return `${Date.now()}-${Math.floor(Math.random() * 2 ** 52).toString(16)}`
}

/** Undefined for a name that is no claim. */
export function claimState(name: string): "standing" | "stale" | undefined {
  const made = CLAIM.exec(name)?.[1]
  if (made === undefined) return undefined
  return Math.abs(Date.now() - Number(made)) < STALE_MS ? "standing" : "stale"
}
