export { limiter } from "./limiter.js"
