/** Claude Code tells each server in this variable where it was started, and servers have come to rely on it. */
export const PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
