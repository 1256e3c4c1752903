import type { LanguageFn } from 'highlight.js'

/** Each grammar under the names that a code fence or a file's extension gives it. Only those in use are loaded. */
export const GRAMMARS: Record<string, () => Promise<{ default: LanguageFn }>> = {
  'bash sh zsh': () => import('highlight.js/lib/languages/bash'),
  'c h': () => import('highlight.js/lib/languages/c'),
  'cpp cc c++ cxx hpp hh hxx': () => import('highlight.js/lib/languages/cpp'),
  'csharp cs c#': () => import('highlight.js/lib/languages/csharp'),
  css: () => import('highlight.js/lib/languages/css'),
  'diff patch': () => import('highlight.js/lib/languages/diff'),
  'dockerfile docker': () => import('highlight.js/lib/languages/dockerfile'),
  'go golang': () => import('highlight.js/lib/languages/go'),
  'ini toml': () => import('highlight.js/lib/languages/ini'),
  java: () => import('highlight.js/lib/languages/java'),
  'javascript js jsx mjs cjs': () => import('highlight.js/lib/languages/javascript'),
  'json jsonc': () => import('highlight.js/lib/languages/json'),
  'kotlin kt kts': () => import('highlight.js/lib/languages/kotlin'),
  'makefile make mk': () => import('highlight.js/lib/languages/makefile'),
  'markdown md': () => import('highlight.js/lib/languages/markdown'),
  php: () => import('highlight.js/lib/languages/php'),
  'python py': () => import('highlight.js/lib/languages/python'),
  'ruby rb': () => import('highlight.js/lib/languages/ruby'),
  'rust rs': () => import('highlight.js/lib/languages/rust'),
  sql: () => import('highlight.js/lib/languages/sql'),
  swift: () => import('highlight.js/lib/languages/swift'),
  'typescript ts tsx mts cts': () => import('highlight.js/lib/languages/typescript'),
  'xml html xhtml svg plist': () => import('highlight.js/lib/languages/xml'),
  'yaml yml': () => import('highlight.js/lib/languages/yaml'),
}

export async function loadGrammar(language: string): Promise<LanguageFn | undefined> {
  const load = Object.entries(GRAMMARS).find(([names]) => names.split(' ').includes(language))?.[1]
  return (await load?.())?.default
}
