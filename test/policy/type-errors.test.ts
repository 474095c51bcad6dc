import { testTypesWith } from "./type-errors.js"

testTypesWith(["typescript"])
