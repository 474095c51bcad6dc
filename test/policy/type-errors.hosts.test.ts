import { testTypesWith } from "./type-errors.js"

testTypesWith(["typescript-6", "typescript-5"])
