const windows = process.platform === 'win32'

/** The npm package that holds Cline's binary for this machine, and nothing else. */
export const PLATFORM_PACKAGE = `@cline/cli-${windows ? 'windows' : process.platform}-${process.arch}`

/** Where the binary is within that package. */
export const BINARY_IN_PACKAGE: string = windows ? 'bin/cline.exe' : 'bin/cline'
