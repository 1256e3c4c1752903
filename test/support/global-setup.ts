import { clineBinary } from './cline-cache.js'

export default function setup() {
  clineBinary()
}
