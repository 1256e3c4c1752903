import type { Row } from './harness.js'

const number = (value: number): string =>
  value.toLocaleString('en-US', { maximumFractionDigits: Math.abs(value) < 10 ? 2 : Math.abs(value) < 100 ? 1 : 0 })

/** How a row stands against its baseline, in the terms of its target. */
export function judge(row: Row): { result: string; target: string; met?: boolean } {
  const { value, target, unit = 'ms' } = row
  const baseline = row.baseline?.value ?? Number.NaN
  const timesBetter = row.baseline ? `${number(baseline / value)}x` : ''
  if (!target) return { result: timesBetter, target: '' }
  if ('timesBetter' in target) {
    return { result: timesBetter, target: `≥ ${target.timesBetter}x`, met: baseline / value >= target.timesBetter }
  }
  if ('atMostTimes' in target) {
    const times = value / baseline
    return { result: `${number(times)} of it`, target: `≤ ${target.atMostTimes}`, met: times <= target.atMostTimes }
  }
  if ('atMostOver' in target) {
    const over = value - baseline
    const result = `${over < 0 ? '' : '+'}${number(over)} ${unit}`
    return { result, target: `≤ +${target.atMostOver} ${unit}`, met: over <= target.atMostOver }
  }
  return { result: '', target: `≤ ${target.atMost} ${unit}`, met: value <= target.atMost }
}

export function cells(row: Row): string[] {
  const { name, value, baseline, unit = 'ms' } = row
  const { result, target, met } = judge(row)
  const theirs = baseline ? `${baseline.name}: ${number(baseline.value)} ${unit}` : ''
  return [name, `${number(value)} ${unit}`, theirs, result, target, met === undefined ? '' : met ? 'met' : 'MISSED']
}

/** A Markdown table, padded so that it also reads in a terminal. */
export function table(rows: Row[]): string {
  const head = ['Row', 'oneworks', 'Baseline', 'Result', 'Target', '']
  const body = rows.map(cells)
  const widths = head.map((title, column) => Math.max(3, title.length, ...body.map((row) => row[column]?.length ?? 0)))
  const line = (row: string[]) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`
  return [head, widths.map((width) => '-'.repeat(width)), ...body].map(line).join('\n')
}
