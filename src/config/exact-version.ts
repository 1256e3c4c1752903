/** A Cline version becomes a folder name and an npm argument, so ranges, tags and paths are not versions. */
export const EXACT_VERSION = /^\d{1,9}\.\d{1,9}\.\d{1,9}(-[\w.-]{0,63}\w)?$/
