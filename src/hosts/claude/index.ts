export { type ArgsOptions, claudeArgs } from "./args.js"
export { type BaseOptions, claudeOptions } from "./options.js"
