import { Argument, Command, Option } from 'commander'
import { SIGN_IN_METHODS } from '../config/settings.js'
import { VERSION } from '../platform/installation.js'
import { EFFORT_CHOICES, PERMISSION_MODES } from '../protocol/modes.js'
import { collect, collectValues, count, port, reference, seconds, sessionName, value } from './parsers.js'

/** Each command's code loads only when it runs. */
function lazy<M, K extends keyof M>(load: () => Promise<M>, name: K): (...args: unknown[]) => Promise<void> {
  return async (...args) => ((await load())[name] as (...args: unknown[]) => Promise<void>)(...args)
}

const choice = (flags: string, description: string, choices: readonly string[]): Option =>
  new Option(flags, description).choices(choices)
const examples = (...lines: string[]): string => `\nExample:\n${lines.map((line) => `  oneworks ${line}`).join('\n')}`

function command(parent: Command, usage: string, description: string, example: string): Command {
  return parent.command(usage).description(description).addHelpText('after', examples(example))
}

const JSON_FLAG = ['--json', 'print JSON'] as const
const ALL_PROJECTS = ['--all-projects', 'not only the current project'] as const
const TURN = ['--turn <n>', 'which turn, counting from 1', count] as const
const LIMIT = ['--limit <n>', 'at most this many', count] as const

const outputFormat = (description: string): Option =>
  choice('--output-format <format>', description, ['text', 'json', 'stream-json']).default('text')

function onSession(program: Command, name: string, description: string, example = `${name} 3f9a`): Command {
  const about = 'an id, a unique prefix of one, or a name'
  return command(program, name, description, example).argument('<session>', about, reference)
}

function withMode(parent: Command): Command {
  return parent
    .addOption(choice('--permission-mode <mode>', 'what runs without asking', PERMISSION_MODES))
    .addOption(new Option('--yolo', 'approve whatever no rule denies').conflicts('permissionMode'))
}

function withModel(parent: Command): Command {
  return parent
    .option('-m, --model <id>', "a model id of the provider's", value)
    .addOption(choice('--effort <effort>', "how much the model reasons; `default` is the provider's", EFFORT_CHOICES))
}

/**
 * Without `subcommands`, every word is part of the prompt, even `list`. Given the name of one, the program may leave
 * others out, which saves every start the time to define them.
 */
export function createProgram(subcommands: boolean | string = true): Command {
  const program = new Command('oneworks').exitOverride().enablePositionalOptions().version(VERSION)
  program.configureOutput({ outputError: () => {} })
  defineRun(program)
  if (!subcommands) return program
  program.helpCommand(true)
  for (const define of [
    defineSessions,
    defineTurns,
    defineChanges,
    defineHistory,
    defineSetUp,
    defineCline,
    defineMcp,
    defineServer,
  ]) {
    define(program)
    if (program.commands.some((child) => child.name() === subcommands)) return program
  }
  command(program, 'completion', 'print a shell completion script', 'completion bash >> ~/.bashrc')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(lazy(() => import('./commands/completion.js'), 'completion'))
  return program
}

function defineRun(program: Command): void {
  program
    .description('Run the Cline coding agent in persistent, isolated sessions.')
    .argument('[prompt...]', 'what to ask; without --print, it opens a chat')
    .option('-p, --print', 'run one turn and exit; piped stdin is the prompt, or is appended to it')
    .addOption(outputFormat('with --print'))
    .addOption(choice('--input-format <format>', 'with --print', ['text', 'stream-json']).default('text'))
    .option('--resume [session]', "continue a session; alone, the project's latest", reference)
    .addOption(new Option('--fork [session]', 'continue a copy of a session').argParser(reference).conflicts('resume'))
    .option('--here', 'continue in this folder a session whose own folder is gone')
    .option('--name <name>', 'name the session', sessionName)
    .option('--background', 'start the turn, print the session id and return')
    .option('--cwd <dir>', 'run as if started in this folder', value)
    .addOption(new Option('--worktree', 'work on a branch and in a checkout of its own').conflicts('resume'))
  withModel(withMode(program))
    .option('--allow <rule>', 'allow this without asking, such as "Bash(npm test:*)" (repeatable)', collectValues)
    .option('--deny <rule>', 'refuse this in every mode, such as "Edit(docs/**)" (repeatable)', collectValues)
    .option('--add-dir <dir>', 'count this folder as part of the workspace (repeatable)', collectValues)
    .option('--system-prompt <text>', "added to Cline's own")
    .option('--attach <file>', 'send a text file or an image with the prompt (repeatable)', collect)
    .option('-A, --adapter <cline[@version]>', 'the managed Cline version')
    .option('--include-skill <name>', 'offer only these skills (repeatable)', collect)
    .option('--exclude-skill <name>', 'leave out a skill (repeatable)', collect)
    .option('--include-mcp-server <name>', 'connect only these MCP servers (repeatable)', collect)
    .option('--exclude-mcp-server <name>', 'leave out an MCP server (repeatable)', collect)
    .option('--max-requests <n>', 'end a turn after this many model requests', count)
    .option('--timeout <seconds>', 'end a turn after this long', seconds)
    .addHelpText('after', examples('"Why does the build fail?"', '-p --yolo "Fix the failing test"', '--resume'))
    .action(lazy(() => import('./commands/run.js'), 'run'))
}

function defineSessions(program: Command): void {
  const sessions = () => import('./commands/sessions.js')
  command(program, 'list', 'list sessions, newest first', 'list --running')
    .alias('ls')
    .option(...ALL_PROJECTS)
    .option('--running', 'only sessions in which a turn or a job is running')
    .option(...LIMIT)
    .option(...JSON_FLAG)
    .action(lazy(() => import('./commands/list.js'), 'list'))
  onSession(program, 'show', 'print a transcript', 'show 3f9a --format markdown > session.md')
    .addOption(choice('--format <format>', 'how to print it', ['text', 'markdown', 'html', 'json']).default('text'))
    .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }))
    .action(lazy(() => import('./commands/show.js'), 'show'))
  command(program, 'search <text...>', 'search the text of sessions', 'search "rate limit" --all-projects')
    .option(...ALL_PROJECTS)
    .option(...LIMIT)
    .option(...JSON_FLAG)
    .action(lazy(() => import('./commands/search.js'), 'search'))
  onSession(program, 'stop', "cancel the turn and end the session's processes").action(lazy(sessions, 'stop'))
  onSession(program, 'kill', "end the session's processes at once").action(lazy(sessions, 'kill'))
  onSession(program, 'rm', 'delete a session and its data')
    .option('--force', "even if it holds the only copy of someone's work")
    .action(lazy(sessions, 'remove'))
}

function defineTurns(program: Command): void {
  const handlers = () => import('./commands/turns.js')
  onSession(program, 'wait', 'follow the running turn, or report the last one, as --print would')
    .addOption(outputFormat('how to print it'))
    .option('--timeout <seconds>', 'stop waiting after this long; the turn runs on', seconds)
    .action(lazy(handlers, 'wait'))
  withMode(onSession(program, 'retry', 'send the last prompt again, after its turn failed'))
    .addOption(outputFormat('how to print it'))
    .option('--timeout <seconds>', 'end the turn after this long', seconds)
    .action(lazy(handlers, 'retry'))
  onSession(program, 'compact', 'shorten what the model remembers', 'compact 3f9a --focus "the failing tests"')
    .option('--focus <text>', 'what the summary should keep', value)
    .addOption(outputFormat('how to print it'))
    .action(lazy(handlers, 'compact'))
  onSession(program, 'jobs', 'list the commands that a session runs in the background', 'jobs 3f9a --logs 1')
    .option('--logs <job>', "print a job's output", value)
    .addOption(new Option('--kill <job>', 'end a job').argParser(value).conflicts('logs'))
    .option(...JSON_FLAG)
    .action(lazy(() => import('./commands/jobs.js'), 'jobs'))
}

function defineChanges(program: Command): void {
  const define = (name: 'diff' | 'undo' | 'redo' | 'rewind' | 'apply', description: string): Command =>
    onSession(program, name, description)
      .option(...JSON_FLAG)
      .action(lazy(() => import('./commands/changes.js'), name))
  const force = ['--force', 'even over later changes to the same lines; redo brings those back'] as const
  define('diff', 'print what the last turn that changed files changed')
    .option(...TURN)
    .addOption(new Option('--all', 'the whole session').conflicts('turn'))
  define('undo', "take back a turn's changes to files")
    .option(...TURN)
    .option('--file <path>', 'only this file, as diff names it (repeatable)', collectValues)
    .option(...force)
  define('redo', 'take back the last undo')
  define('rewind', 'go back to just before a prompt, by default the last, and print it')
    .option(...TURN)
    .addOption(choice('--only <part>', 'leave the other part as it is', ['files', 'conversation']))
    .option(...force)
  define('apply', "bring a worktree's changes into the checkout that it came from")
}

function defineHistory(program: Command): void {
  const handlers = () => import('./commands/history.js')
  const history = command(program, 'history', "preview and import Cline's own history", 'history import --all')
  const inSource = (subcommand: Command): Command =>
    subcommand
      .option('--source <dir>', "only this data folder (default: those of Cline's CLI and its editor extension)")
      .option(...ALL_PROJECTS)
      .option(...JSON_FLAG)
  inSource(command(history, 'list', 'preview what can be imported', 'history list --limit 20'))
    .option(...LIMIT)
    .action(lazy(handlers, 'listHistory'))
  inSource(command(history, 'import [ids...]', 'import sessions by their native ids', 'history import --all'))
    .option('--all', 'every session that can be imported')
    .action(lazy(handlers, 'importHistory'))
}

function defineSetUp(program: Command): void {
  command(program, 'init', 'choose a provider or a sign-in, and try it', 'init').action(
    lazy(() => import('./commands/init.js'), 'init'),
  )
  command(program, 'trust', 'list what this project would run or loosen, and agree to it', 'trust').action(
    lazy(() => import('./commands/trust.js'), 'trust'),
  )
  command(program, 'doctor', 'check the set-up and say how to mend it', 'doctor --json')
    .option(...JSON_FLAG)
    .action(lazy(() => import('./commands/doctor.js'), 'doctor'))
  command(program, 'demo', 'watch real Cline fix a test, with a scripted model and no key', 'demo').action(
    lazy(() => import('./commands/demo.js'), 'demo'),
  )
  const config = command(program, 'config', 'read and change the config files', 'config list')
  for (const [usage, description, example, handler] of [
    ['list', 'print the settings', 'list --source project', 'listConfig'],
    ['get <key>', 'print one setting', 'get adapters.cline.model', 'getConfig'],
    ['set <key> <value>', 'change one setting', 'set permissions.defaultMode acceptEdits', 'setConfig'],
    ['unset <key>', 'remove one setting', 'unset adapters.cline.model', 'unsetConfig'],
  ] as const) {
    command(config, usage, description, `config ${example}`)
      .addOption(choice('--source <layer>', 'which config file', ['global', 'project', 'user']))
      .option(...JSON_FLAG)
      .action(lazy(() => import('./commands/config.js'), handler))
  }
  command(config, 'import', 'bring in the set-up of Cline, or a settings file', 'config import cline')
    .argument('<cline|file>')
    .addOption(choice('--source <layer>', 'which config to write', ['global', 'project', 'user']))
    .option('--dry-run', 'only show what would be brought')
    .option('--with-code', "agree to Cline's hooks and plugins too")
    .option(...JSON_FLAG)
    .action(lazy(() => import('./commands/config-import.js'), 'importConfigCommand'))
}

function defineCline(program: Command): void {
  const adapter = command(program, 'adapter', 'install or check the Cline binary', 'adapter prepare cline')
  const forCline = (name: string, description: string): Command =>
    command(adapter, name, description, `adapter ${name} cline`)
      .argument('<cline[@version]>')
      .option(...JSON_FLAG)
  forCline('prepare', 'install the managed Cline').action(lazy(() => import('./commands/prepare.js'), 'prepare'))
  forCline('verify', 'test a Cline binary offline, and accept it if it passes').action(
    lazy(() => import('./commands/verify.js'), 'verify'),
  )
  command(program, 'models', "list the provider's models", 'models --json')
    .option(...JSON_FLAG)
    .action(lazy(() => import('./commands/models.js'), 'models'))
  const handlers = () => import('./commands/auth.js')
  const auth = command(program, 'auth', "manage Cline's sign-in", 'auth login')
  command(auth, 'login', 'sign in', 'auth login openai-codex')
    .addArgument(new Argument('[method]').choices(SIGN_IN_METHODS))
    .action(lazy(handlers, 'login'))
  command(auth, 'logout', 'delete the stored login', 'auth logout').action(lazy(handlers, 'logout'))
  command(auth, 'status', 'say how this project authenticates', 'auth status')
    .option(...JSON_FLAG)
    .action(lazy(handlers, 'status'))
}

function defineMcp(program: Command): void {
  const handlers = () => import('./commands/mcp.js')
  const mcp = command(program, 'mcp', 'list MCP servers, and sign in to them', 'mcp login tracker')
  command(mcp, 'list', "list the project's servers", 'mcp list --json')
    .option(...JSON_FLAG)
    .action(lazy(handlers, 'list'))
  command(mcp, 'login <server>', 'sign in to a server, in a browser', 'mcp login tracker')
    .option('--no-open', 'only print the address')
    .action(lazy(handlers, 'login'))
  command(mcp, 'logout <server>', "delete a server's stored tokens", 'mcp logout tracker').action(
    lazy(handlers, 'logout'),
  )
}

function defineServer(program: Command): void {
  command(program, 'web', 'open the web app', 'web --port 7777 --no-open')
    .option('--port <n>', 'the port on 127.0.0.1 (default: the last one used, or any free one)', port)
    .option('--no-open', 'only print the address')
    .option(...JSON_FLAG)
    .action(lazy(() => import('./commands/web.js'), 'web'))
  withModel(withMode(command(program, 'acp', 'serve the Agent Client Protocol on stdio, for an editor', 'acp')))
    .option('--init', 'run `oneworks init` instead; an editor adds this to sign in')
    .action(lazy(() => import('./commands/acp.js'), 'acp'))
  const handlers = () => import('./commands/server.js')
  const server = command(program, 'server', 'the background server that owns the sessions', 'server status')
  command(server, 'status', 'say whether it runs', 'server status --json')
    .option(...JSON_FLAG)
    .action(lazy(handlers, 'status'))
  command(server, 'stop', 'stop it and every session', 'server stop')
    .option(...JSON_FLAG)
    .action(lazy(handlers, 'stop'))
}
