export { type ArtifactFile, findArtifact } from './artifact.js'
export { holdsTasks, type Location, locateHistory } from './location.js'
export type { ChooseRows, NativeRow } from './native-row.js'
export { HistoryReader, nativeTitle, noSuchSession } from './reader.js'
export {
  type NativeSession,
  type ReadDepth,
  type ReadOutcome,
  type SessionFile,
  unpack,
} from './session-file.js'
export { snapshotDatabase } from './snapshot.js'
export { problemOf } from './source-file.js'
