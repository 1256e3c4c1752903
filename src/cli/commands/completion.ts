import type { Command } from 'commander'
import { printLine } from '../output.js'

type Shell = keyof typeof SCRIPTS
type Candidate = { value: string; about?: string }

/** Each script asks this command, with the words so far in a variable, so it never goes out of date. */
const SCRIPTS = {
  bash: `_oneworks() {
  local IFS=$'\\n' word
  local words="\${COMP_WORDS[*]:0:COMP_CWORD+1}"
  COMPREPLY=()
  while read -r word; do
    COMPREPLY+=("$(printf %q "$word")")
  done < <(ONEWORKS_COMPLETE="$words" oneworks completion bash 2>/dev/null)
}
complete -o default -F _oneworks oneworks`,
  zsh: `_oneworks() {
  local -a found
  found=(\${(f)"$(ONEWORKS_COMPLETE="\${(pj:\\n:)words[1,CURRENT]}" oneworks completion zsh 2>/dev/null)"})
  if (( $#found )); then _describe oneworks found; else _files; fi
}
compdef _oneworks oneworks`,
  fish: `function __oneworks
  set -l words (commandline -opc)
  set -l start (commandline -ct)
  set -lx ONEWORKS_COMPLETE (printf '%s\\n' $words | string collect -N)"$start"
  oneworks completion fish 2>/dev/null; or __fish_complete_path (commandline -ct)
end
complete -c oneworks -f -a '(__oneworks)'`,
}

const FORMATS: Record<Shell, (candidate: Candidate) => string> = {
  bash: ({ value }) => value,
  zsh: ({ value, about }) => value.replace(/[\\:]/g, '\\$&') + (about ? `:${about}` : ''),
  fish: ({ value, about = '' }) => `${value}\t${about}`,
}

export async function completion(shell: Shell, _flags: object, command: Command): Promise<void> {
  const line = process.env.ONEWORKS_COMPLETE
  if (line === undefined) return printLine(SCRIPTS[shell])
  const words = line.split('\n').slice(1)
  const start = words.pop() ?? ''
  const found = (await candidates(command.parent as Command, words, start)).filter(({ value }) =>
    value.startsWith(start),
  )
  for (const candidate of found) printLine(FORMATS[shell](candidate).replaceAll('\n', ' '))
  if (!found.length) process.exitCode = 1
}

async function candidates(command: Command, words: string[], start: string): Promise<Candidate[]> {
  const [first = '', ...rest] = words
  const subcommand = command.commands.find((child) => child.name() === first || child.aliases().includes(first))
  if (subcommand) return candidates(subcommand, rest, start)
  const help = command.createHelp()
  const previous = command.options.find(({ long, short }) => words.length && [long, short].includes(words.at(-1)))
  if (previous?.required || (previous?.optional && !start.startsWith('-'))) {
    return values(previous.flags, previous.argChoices, first)
  }
  if (start.startsWith('-')) {
    return help.visibleOptions(command).map(({ long = '', description }) => ({ value: long, about: description }))
  }
  if (command.commands.length) {
    const children = words.length ? [] : help.visibleCommands(command)
    return children.map((child) => ({ value: child.name(), about: child.description() }))
  }
  const [argument] = command.registeredArguments
  return argument ? values(argument.name(), argument.argChoices) : []
}

async function values(usage: string, choices: string[] = [], session = ''): Promise<Candidate[]> {
  if (usage.includes('cline')) return [{ value: 'cline' }]
  if (!/session|--model|<job>/.test(usage)) return choices.map((value) => ({ value }))
  const api = (await import('../../client/connection.js')).connectApi(process.env)
  const cwd = process.cwd()
  if (usage.includes('--model')) return (await api.listModels({ cwd })).map(({ id }) => ({ value: id }))
  if (usage.includes('<job>'))
    return (await api.listJobs({ session, cwd })).map(({ id, command }) => ({ value: id, about: command }))
  const sessions = await api.listSessions({ cwd, limit: 100 })
  return sessions.map(({ id, name, title }) => ({ value: name ?? id, about: title }))
}
