import type { EventOf } from './events.js'

export function notice(level: EventOf<'notice'>['level'], code: string, text: string): EventOf<'notice'> {
  return { type: 'notice', level, code, text }
}
