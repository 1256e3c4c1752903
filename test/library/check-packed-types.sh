#!/usr/bin/env bash
# Type-checks the examples in a fresh project that has only the packed package: check-packed-types.sh TARBALL
set -euo pipefail

tarball=$(realpath "${1:?Give the tarball that npm pack made.}")
repository=$(cd "$(dirname "$0")/../.." && pwd)
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"

echo '{ "type": "module", "private": true }' > package.json
npm install --ignore-scripts --no-audit --no-fund "$tarball"
cp "$repository"/examples/{ask.mjs,fix-tests.ts} "$repository/test/library/misuse.ts" .
"$repository/node_modules/.bin/tsc" --noEmit --strict --checkJs --module nodenext --target es2023 \
  --typeRoots "$repository/node_modules/@types" --types node ask.mjs fix-tests.ts misuse.ts
echo 'The examples type-check against the packed package.'
