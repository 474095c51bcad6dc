#!/usr/bin/env bash
# Puts the coding agents that `npm run test:hosts` drives in the folder $1, with the Node 24 that they need.
# It takes about 1.3 GB. Then set CODING_AGENTS to that folder.
set -euo pipefail

[[ -x $1/node/bin/node ]] || micromamba create --quiet --yes --prefix "$1/node" --channel conda-forge nodejs=24
PATH="$1/node/bin:$PATH" npm install --ignore-scripts --prefix "$1" \
  @openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 @github/copilot@1.0.102
# Until this has linked the platform's binary, the command opencode only prints an error.
"$1/node/bin/node" "$1/node_modules/opencode-ai/postinstall.mjs"
