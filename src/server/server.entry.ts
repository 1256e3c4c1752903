import { join } from 'node:path'
import { runCompiled } from '../platform/compiled.js'

// Usage: server.cjs HOME [--ephemeral]. It writes one line to stdout: `null` once it listens, or the problem.
runCompiled(join(__dirname, 'server-main.cjs'), () => process.argv[2] ?? '')
