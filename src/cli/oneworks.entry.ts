#!/usr/bin/env node
import { VERSION } from '../platform/installation.js'

// Answered before anything else loads.
if (process.argv.length === 3 && process.argv[2] === '--version') process.stdout.write(`${VERSION}\n`)
else void import('./main.js').then(({ main }) => main(process.argv.slice(2)))
