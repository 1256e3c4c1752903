/** By processor: the kernel's name for it, `socket`, and the keyring's `add_key`, `request_key` and `keyctl`. */
const NUMBERS: Record<string, { audit: number; socket: number; keyring: number[] }> = {
  x64: { audit: 0xc000003e, socket: 41, keyring: [248, 249, 250] },
  arm64: { audit: 0xc00000b7, socket: 198, keyring: [217, 218, 219] },
}
const IO_URING_SETUP = 425
const AF_VSOCK = 40
const FIRST_X32_CALL = 0x40000000
const [LOAD, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06]
const [ALLOW, FAIL_WITH_ENOSYS] = [0x7fff0000, 0x50000 | 38]

/**
 * A seccomp program for the ways out that no namespace closes: the user's kernel keyring, and sockets to the host of a
 * virtual machine. io_uring and the calls of other processors go too, since they would pass this filter.
 */
export function systemCallFilter(): Uint8Array | undefined {
  const numbers = NUMBERS[process.arch]
  if (!numbers) return undefined
  type Step = [code: number, operand: number, ifTrue?: 'allow' | 'fail', ifFalse?: 'allow' | 'fail']
  const steps: Step[] = [
    [LOAD, 4],
    [IF_EQUAL, numbers.audit, undefined, 'fail'],
    [LOAD, 0],
    [IF_AT_LEAST, FIRST_X32_CALL, 'fail'],
    ...[...numbers.keyring, IO_URING_SETUP].map((call): Step => [IF_EQUAL, call, 'fail']),
    [IF_EQUAL, numbers.socket, undefined, 'allow'],
    [LOAD, 16],
    [IF_EQUAL, AF_VSOCK, 'fail'],
    [RETURN, ALLOW],
    [RETURN, FAIL_WITH_ENOSYS],
  ]
  const program = Buffer.alloc(steps.length * 8)
  for (const [index, [code, operand, ...jumps]] of steps.entries()) {
    program.writeUInt16LE(code, index * 8)
    for (const [slot, target] of jumps.entries()) {
      if (target) program.writeUInt8(steps.length - index - (target === 'allow' ? 3 : 2), index * 8 + 2 + slot)
    }
    program.writeUInt32LE(operand, index * 8 + 4)
  }
  return program
}
