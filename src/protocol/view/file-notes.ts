import type { Diff } from '../changes.js'

export type ReviewedFile = Diff['files'][number]
export type NoteWords = Record<'link' | 'nowLink' | 'nowFile' | 'executable' | 'empty' | 'noText', string> & {
  mode(before: string, after: string): string
}

export const LINK_MODE = '120000'

export const FILE_NOTES: NoteWords = {
  link: 'It is a symbolic link.',
  nowLink: 'The file became a symbolic link.',
  nowFile: 'The symbolic link became a file.',
  executable: 'It is executable.',
  empty: 'It is empty.',
  noText: 'It is binary, or too large to show.',
  mode: (before, after) => `Its mode changed from ${before} to ${after}.`,
}

/** What a file's patch does not say, as sentences. */
export function fileNotes({ oldMode, newMode, patch }: ReviewedFile, words = FILE_NOTES): string[] {
  const [wasLink, isLink] = [oldMode === LINK_MODE, newMode === LINK_MODE]
  const notes: string[] = []
  if (!oldMode || !newMode) {
    if (wasLink || isLink) notes.push(words.link)
    else if (newMode && Number.parseInt(newMode, 8) & 0o100) notes.push(words.executable)
    if (patch === '') notes.push(words.empty)
  } else if (wasLink || isLink) notes.push(wasLink === isLink ? words.link : isLink ? words.nowLink : words.nowFile)
  else if (oldMode !== newMode) notes.push(words.mode(...([oldMode, newMode].map(permissionsIn) as [string, string])))
  return patch === null ? [...notes, words.noText] : notes
}

const permissionsIn = (mode: string): string => mode.slice(-4).replace(/^0/, '')
