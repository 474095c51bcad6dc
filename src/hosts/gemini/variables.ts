/** `toolcrib run` names a folder of policy files in this, in place of the project's. */
export const POLICIES_VARIABLE = "TOOLCRIB_GEMINI_POLICIES"

/**
 * `toolcrib run` sets this if a person is at the terminal. A hook is not told, and without one Gemini would wait for
 * ever. It is a JSON list of the servers that Gemini trusts, for which it skips every prompt.
 */
export const ASKS_VARIABLE = "TOOLCRIB_GEMINI_ASKS"
