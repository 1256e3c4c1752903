#!/usr/bin/env bash
# Reviews a branch, read-only, and prints the review as Markdown: review.sh origin/main
# The model may look around with commands such as `git log`, which run in the sandbox and can change nothing.
# Without the sandbox they need approval, and the exit code is 3; `oneworks doctor` says how to get it.
# It fails when the turn does. review.yml runs it for each pull request.
set -euo pipefail

git diff "${1:?Name the base branch.}...HEAD" |
  oneworks --print --permission-mode plan --max-requests 20 --timeout 600 \
    "Review this diff. List only real defects, each with its file and line."
