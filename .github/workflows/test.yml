name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        node: ["20.19", "22", "24"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: sudo apt-get update && sudo apt-get install -y zsh
      - run: npm ci
      - run: npm test
      - run: sudo apt-get install -y bubblewrap socat ripgrep postgresql tmux && sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm run test:hosts
      - run: npm run demo
      - run: CHROMIUM="$(command -v google-chrome)" npm run test:browser
