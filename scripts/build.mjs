// Builds dist/. Name parts (programs, library, web, types, schema) to build only those.
import { execFileSync } from 'node:child_process'
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { build } from 'rolldown'
import { licensesOf } from './licenses.mjs'

const { version } = JSON.parse(readFileSync('package.json', 'utf8'))
const bundled = []
const shared = {
  platform: 'node',
  external: ['libsql'],
  // A module that the CLI loads late may be one that the server needs at once.
  checks: { ineffectiveDynamicImport: false },
  plugins: [{ name: 'bundled', renderChunk: (_, { moduleIds }) => void bundled.push(...moduleIds) }],
  transform: { target: 'node20', define: { __VERSION__: JSON.stringify(version), __BUILT_AT__: String(Date.now()) } },
}
const node = (...args) => execFileSync(process.execPath, args, { stdio: 'inherit' })

const parts = {
  // Each src/**/NAME.entry.ts becomes dist/NAME.cjs. Node starts CommonJS faster than ES modules.
  async programs() {
    const entries = readdirSync('src', { recursive: true }).filter((file) => file.endsWith('.entry.ts'))
    for (const entry of entries) {
      const name = basename(entry, '.entry.ts')
      // The CLI's entry loads `print` by its name, to give it cached bytecode.
      const chunkFileNames = (chunk) =>
        `${name}/${name === 'oneworks' && chunk.name === 'print' ? 'print' : '[name]-[hash]'}.cjs`
      const names = { entryFileNames: `${name}.cjs`, chunkFileNames }
      const output = { dir: 'dist', format: 'cjs', dynamicImportInCjs: false, comments: { jsdoc: false }, ...names }
      // What `--print` needs is one file, since Node takes a while over each.
      const groups = [
        { name: 'first', test: /platform[\\/](installation|compiled|paths)\.ts$|rolldown[\\/]runtime/ },
        { name: 'print', test: /cli[\\/](main|commands[\\/]run)\.ts$|eventsource-parser/ },
      ]
      await build({
        ...shared,
        input: join('src', entry),
        output: name === 'oneworks' ? { ...output, codeSplitting: { groups } } : output,
      })
    }
    chmodSync('dist/oneworks.cjs', 0o755)
  },
  library: () => build({ ...shared, input: 'src/library/index.ts', output: { dir: 'dist/library', cleanDir: true } }),
  licenses: () => writeFileSync('dist/licenses.md', licensesOf(bundled)),
  web: async () => (await import('vite')).build({ configFile: 'src/web/vite.config.ts', logLevel: 'warn' }),
  types: () =>
    node('node_modules/typescript/bin/tsc', '--declaration', '--emitDeclarationOnly', '--outDir', 'dist/types'),
  schema: () => node('scripts/run.mjs', 'scripts/write-config-schema.ts'),
}

const wanted = process.argv.slice(2)
// scripts/ready.mjs vouches for dist/ only after a full build of its own.
rmSync('.cache/built', { force: true })
if (!wanted.length) rmSync('dist', { recursive: true, force: true })
for (const part of wanted.length ? wanted : Object.keys(parts)) await parts[part]()
