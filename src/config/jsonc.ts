// The package's main file cannot be bundled, and Node cannot load its ES build. By path, that build is always bundled.
export {
  applyEdits,
  modify,
  type ParseError,
  parse,
  printParseErrorCode,
  visit,
} from '../../node_modules/jsonc-parser/lib/esm/main.js'
