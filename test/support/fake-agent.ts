import { chmodSync } from 'node:fs'
import { join, resolve } from 'node:path'

/** No provider and no key, as for someone who signs in. */
export const NO_PROVIDER = { provider: undefined, credentialEnv: undefined, baseUrl: undefined, model: undefined }

/** Makes the sandbox run fake-agent.mjs as its Cline. `calls()` lists the ACP methods it was sent, less `initialize`. */
export function useFakeAgent(box, behaviour = {}, cline = {}, config = {}) {
  const [path, log] = ['fake-cline', 'fake.log'].map((name) => join(box.root, name))
  const settings = JSON.stringify({ ...behaviour, log })
  box.write(
    path,
    `#!/bin/sh\nFAKE_AGENT='${settings}' exec '${process.execPath}' '${resolve('test/support/fake-agent.mjs')}'\n`,
  )
  chmodSync(path, 0o755)
  box.write(log, '')
  box.configure({ cline: { cli: { source: 'path', path }, ...cline }, config })
  return {
    calls: () =>
      box
        .read(log)
        .split('\n')
        .filter((line) => line && line !== 'initialize'),
  }
}
