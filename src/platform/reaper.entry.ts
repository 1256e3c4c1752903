import { killGroup, killMarked } from './marked-processes.js'

const [prefix, ...groups] = process.argv.slice(2)
// The marked go first: a child that cleared its environment is found through its parent, while that lives.
if (prefix) void killMarked(prefix).then(() => groups.map((leader) => killGroup(Number(leader), 'SIGKILL')))
