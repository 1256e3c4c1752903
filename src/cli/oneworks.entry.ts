#!/usr/bin/env node
import { join } from 'node:path'
import { runCompiled } from '../platform/compiled.js'
import { VERSION } from '../platform/installation.js'
import { oneworksHome } from '../platform/paths.js'

// Answered before anything else loads.
if (process.argv.length === 3 && process.argv[2] === '--version') process.stdout.write(`${VERSION}\n`)
else {
  // The build puts `main` and all that `--print` needs in this file, so the import finds it loaded.
  runCompiled(join(__dirname, 'oneworks', 'print.cjs'), () => oneworksHome(process.env))
  void import('./main.js').then(({ main }) => main(process.argv.slice(2)))
}
