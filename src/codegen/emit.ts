import { createRequire } from "node:module"
import * as Effect from "effect/Effect"
import type * as TsMorph from "ts-morph"

export type Statements = NonNullable<TsMorph.SourceFileStructure["statements"]>

/** The text of a module. ts-morph is slow to load, so it is loaded here, once there is something to write. */
export function emit(statements: (morph: typeof TsMorph) => Statements): Effect.Effect<string> {
  return Effect.sync(() => {
    // With import, Node would first scan this large CommonJS file for its exports.
    const morph: typeof TsMorph = createRequire(import.meta.url)("ts-morph")
    const project = new morph.Project({
      useInMemoryFileSystem: true,
      skipLoadingLibFiles: true,
      manipulationSettings: { indentationText: morph.IndentationText.TwoSpaces },
    })
    return project.createSourceFile("module.ts", { statements: statements(morph) }).getFullText()
  })
}
