import { defineConfig } from 'vite'

export default defineConfig({
  root: import.meta.dirname,
  // React's development build must not slip in when the build runs under a test runner.
  define: { 'process.env.NODE_ENV': '"production"' },
  oxc: { jsx: { development: false } },
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    license: { fileName: 'licenses.md' },
    rolldownOptions: {
      // Libraries mark their modules "use client", which means nothing without server rendering.
      checks: { moduleLevelDirective: false },
      // What the first load needs is one file, which compresses better than twenty. That file waits for the Chinese
      // words as it starts, so what those import has to stay out of it.
      output: {
        codeSplitting: {
          groups: [
            { name: 'server-words', test: /server-words\.ts$/ },
            { name: 'page', tags: ['$initial'] },
          ],
        },
      },
    },
  },
})
