#!/usr/bin/env bash
# Reviews a branch, read-only, and prints the review as Markdown: review.sh origin/main
# It fails when the turn does. review.yml runs it for each pull request.
set -euo pipefail

git diff "${1:?Name the base branch.}...HEAD" |
  oneworks --print --permission-mode plan --max-requests 20 --timeout 600 \
    "Review this diff. List only real defects, each with its file and line."
