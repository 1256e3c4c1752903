import { killMarked } from './marked-processes.js'

const prefix = process.argv[2]
if (prefix) void killMarked(prefix)
