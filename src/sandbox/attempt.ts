/** For a look at files that a command or a person may remove at any time. */
export function attempt<Result>(look: () => Result, otherwise: Result): Result {
  try {
    return look()
  } catch {
    return otherwise
  }
}
