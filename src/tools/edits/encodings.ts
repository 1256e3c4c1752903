import { isAscii, isUtf8 } from 'node:buffer'
import { editFailed } from './failure.js'
import type { Reading } from './text-file.js'

const UTF8_BOM = Buffer.from([0xef, 0xbb, 0xbf])
const DECLARATION =
  /^(?:.*\n)?#.*coding[:=][ \t]*([\w-]+)|^<\?xml[^>]*encoding=["']([\w-]+)|^@charset "([\w-]+)|^\s*<[\s\S]*?<meta[^>]*charset=["']?([\w-]+)/i
const LEGACY_NAME = /^((latin|iso|windows|cp|gb|big|koi)[-_]?\d|gbk$|shift[-_]?jis|sjis|euc[-_]?(jp|kr|cn))/i

/** Raw text with one character for each byte. */
export const rawOf = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1')
export const bytesOf = (raw: string): Buffer => Buffer.from(raw, 'latin1')

const hasWideMark = (bytes: Buffer): boolean => /^(fffe(?!0000)|feff)/.test(bytes.toString('hex', 0, 4))

/** UTF-32, and UTF-16 without its mark, count as binary: a line of bytes put into them would ruin the rest. */
export function isBinary(bytes: Buffer): boolean {
  if (hasWideMark(bytes)) return bytes.length % 2 === 1
  const head = bytes.subarray(0, 1024)
  return head.filter((byte) => byte === 0).length > head.length / 16
}

/** The file as Unicode. Bytes that are not UTF-8 read as U+FFFD, just as Cline's `read_files` shows them. */
export function unicodeReading(bytes: Buffer): Reading {
  if (hasWideMark(bytes)) {
    const ordered = (units: Buffer): Buffer => (bytes[0] === 0xfe ? Buffer.from(units).swap16() : units)
    return {
      raw: ordered(bytes).toString('utf16le', 2),
      toBytes: (raw) => ordered(Buffer.from(`\ufeff${raw}`, 'utf16le')),
      decode: (raw) => raw,
      encode(text, replaced) {
        if (text.includes('\ufffd') && !replaced.includes('\ufffd'))
          throw editFailed('The file is UTF-16, and U+FFFD is only how it reads as UTF-8. Write the real characters.')
        return text
      },
      asTyped: (text) => text.replace(/^(\ufeff|\ufffd\ufffd)/, '').replaceAll('\0', ''),
    }
  }
  const mark = bytes.subarray(0, 3).equals(UTF8_BOM) ? rawOf(UTF8_BOM) : ''
  return {
    raw: bytes.toString('latin1', mark.length),
    toBytes: (raw) => bytesOf(mark + raw),
    decode: (raw) => bytesOf(raw).toString(),
    encode: (text) => rawOf(Buffer.from(text)),
    asTyped: (text) => (mark ? text.replace(/^\ufeff/, '') : text),
  }
}

/** The encoding that a Python, Ruby, XML, HTML or CSS file names for itself, unless that is Unicode. */
export function declaredEncoding(bytes: Buffer): string | undefined {
  const name = DECLARATION.exec(bytes.toString('latin1', 0, 1024))
    ?.slice(1)
    .find(Boolean)
  // A heading such as "# Coding: style" looks like a declaration.
  return name && LEGACY_NAME.test(name) ? name : undefined
}

export function isLegacy(bytes: Buffer): boolean {
  if (hasWideMark(bytes)) return false
  return isAscii(bytes) ? declaredEncoding(bytes) !== undefined : !isUtf8(bytes)
}
