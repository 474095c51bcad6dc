import { grantOf } from "./grants.js"

export const TOOL = "github.createIssue"

/** The verdict on a value under this limit. */
export const judge = (limit) => {
  const grant = grantOf([TOOL], { limits: { [TOOL]: { value: limit } } })
  return (value, cwd) => grant.decide(TOOL, { value }, { cwd }).verdict
}

export const table = (allowed, denied) => [
  ...allowed.map((value) => [value, "allow"]),
  ...denied.map((value) => [value, "deny"]),
]
