# A GitHub Actions job that puts a review of each pull request in the run's summary.
# Copy it to .github/workflows/ and review.sh to scripts/, and set the two repository settings that it names.
name: Review
on: pull_request
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      # The sandbox lets the model run read-only commands unasked. Ubuntu 24.04 restricts the namespaces that it needs.
      - name: Install the sandbox
        run: |
          sudo apt-get update && sudo apt-get install --yes bubblewrap
          sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
      # The variable holds what npm should install: the address of a tarball made by `npm pack`.
      - run: npm install --global "$PACKAGE"
        env:
          PACKAGE: ${{ vars.ONEWORKS_PACKAGE }}
      - name: Configure
        run: |
          oneworks config set --source global adapters.cline.provider anthropic
          oneworks config set --source global adapters.cline.credentialEnv '["ANTHROPIC_API_KEY"]'
      - name: Review
        run: scripts/review.sh "origin/$GITHUB_BASE_REF" >> "$GITHUB_STEP_SUMMARY"
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
