import { createHash } from 'node:crypto'

/**
 * Whether Cline's name for a tool stands for this server's tool, or without `tool` for any of its tools.
 * The name is SERVER__tool. One that a provider would refuse is cleaned, cut to 55 characters and given a hash.
 */
export function isMcpTool(name: string, server: string, tool = ''): boolean {
  const full = `${server}__${tool}`
  const stem = full.replace(/[^\w-]+/g, '_').slice(0, 55)
  if (!tool) return name.startsWith(stem)
  return name === full || name === `${stem}_${createHash('sha1').update(full).digest('hex').slice(0, 8)}`
}
