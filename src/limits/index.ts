// Every kind at once, under the name by which a generated module of format 1 imports them.
export { default as limiter } from "./all.js"
