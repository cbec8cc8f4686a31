# Everything that CI only samples or skips.
name: Long tests

on:
  schedule:
    - cron: "17 2 * * 6"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  long:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: Unit and end-to-end tests
            command: npm test
          - name: Integration tests
            command: npm run test:integration
          - name: The differential suite, with each component in its own process
            command: PURLIN_ISOLATE=1 npm run test:integration -- --testPathPatterns e2e/differential
          - name: Conformance
            command: npx tsx tools/install-test-tools.ts && npm run conformance
          - name: The engine's fuzzer
            command: npm run fuzz -- 100000 "$GITHUB_RUN_NUMBER"
    env:
      PURLIN_LONG: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: jdx/mise-action@v3
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci
      - run: ${{ matrix.command }}
