/** `original` with some fields changed. Its methods and getters run on itself, since a copy lacks `#private` fields. */
export function standIn<Original extends object>(original: Original, changes: object): Original {
  const shape = Object.setPrototypeOf({ ...original, ...changes }, Object.getPrototypeOf(original))
  return new Proxy(shape, {
    get: (_, key) => {
      if (Object.hasOwn(changes, key)) return shape[key]
      const value: unknown = Reflect.get(original, key)
      const isMethod = typeof value === "function" && key !== "constructor" && !Object.hasOwn(original, key)
      return isMethod ? value.bind(original) : value
    },
    set: (_, key, value) => Reflect.set(Object.hasOwn(changes, key) ? shape : original, key, value),
  })
}
