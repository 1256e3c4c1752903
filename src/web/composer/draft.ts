import { del, get, set } from 'idb-keyval'
import type { Attachment } from '../../protocol/events.js'
import type { SessionOptions } from '../../protocol/values.js'
import { Store } from '../state/store.js'
import { openTabs, tab } from '../state/tab.js'

/** What a person said about one line of a diff. */
export type LineComment = { path: string; line?: number; removed: boolean; code: string; text: string }
export type StartChoices = Pick<SessionOptions, 'permissionMode' | 'model' | 'effort'> & { worktree?: boolean }
export type Contents = { text: string; files: Attachment[]; comments: LineComment[]; choices: StartChoices }
/** Files are too big for `localStorage`, and go to IndexedDB under `filesKey`. */
type Saved = Omit<Contents, 'files'> & { filesKey: string }

const EMPTY: Contents = { text: '', files: [], comments: [], choices: {} }
/** More would crowd the token and the other drafts out of `localStorage`. */
const MAX_SAVED = 500_000
/** What does not fit the browser's storage still stays until the next reload. */
const unsaved = (): undefined => undefined

const keyOf = (tabId: string, owner: string): string => `draft/${tabId}/${owner}`
const keysOf = (owner: string): string[] =>
  Object.keys(localStorage).filter((key) => key === keyOf(key.split('/')[1] ?? '', owner))

export const isBlank = ({ text, files, comments }: Contents): boolean =>
  !text.trim() && !files.length && !comments.length

/** An unsent prompt. Each tab has its own, and takes over one that a closed tab left. */
export class Draft extends Store<Contents> {
  #filesKey: string = crypto.randomUUID()

  constructor(private readonly owner: string) {
    super(EMPTY)
    void this.#load()
  }

  change(part: Partial<Contents>): void {
    this.set({ ...this.value, ...part })
    const { files, ...rest } = this.value
    if (part.files) (files.length ? set(this.#filesKey, files) : del(this.#filesKey)).catch(unsaved)
    const key = keyOf(tab.id, this.owner)
    const saved = JSON.stringify({ ...rest, filesKey: this.#filesKey } satisfies Saved)
    localStorage.removeItem(key)
    if (saved.length > MAX_SAVED || (isBlank(this.value) && !Object.keys(rest.choices).length)) return
    try {
      localStorage.setItem(key, saved)
    } catch {
      unsaved()
    }
  }

  /** Puts something in front of what is there, and loses neither. */
  add({ text = '', files = [], comments = [], choices }: Partial<Contents>): void {
    const now = this.value
    this.change({
      text: [text, now.text].filter(Boolean).join('\n\n'),
      comments: [...comments, ...now.comments],
      choices: { ...now.choices, ...choices },
      ...(files.length > 0 && { files: [...files, ...now.files] }),
    })
  }

  /** Takes out what was sent. What was typed or attached meanwhile stays. */
  remove(sent: Contents): void {
    const { text, files, comments } = this.value
    this.change({
      text: text.startsWith(sent.text) ? text.slice(sent.text.length) : text,
      files: files.filter((file) => !sent.files.includes(file)),
      comments: comments.filter((comment) => !sent.comments.includes(comment)),
    })
  }

  clear(): void {
    this.change(EMPTY)
  }

  async #load(): Promise<void> {
    const own = localStorage.getItem(keyOf(tab.id, this.owner))
    const { filesKey, ...rest }: Saved = own ? JSON.parse(own) : await this.#takeOver()
    if (own) this.#filesKey = filesKey
    this.add(rest)
    const files = await get<Attachment[]>(filesKey).catch(unsaved)
    if (files) this.add({ files })
    if (files && !own) await del(filesKey).catch(unsaved)
  }

  async #takeOver(): Promise<Saved> {
    const open = (await openTabs()).map((id) => keyOf(id, this.owner))
    const left = keysOf(this.owner).find((key) => !open.includes(key))
    // The first release kept one draft for all tabs, as plain text, and one for all folders.
    const key = left ?? `draft:${this.owner.split(':')[0]}`
    const stored = localStorage.getItem(key) ?? ''
    localStorage.removeItem(key)
    return left ? JSON.parse(stored) : { text: stored, comments: [], choices: {}, filesKey: key }
  }
}

const drafts = new Map<string, Draft>()

/** `owner` is a session's id, or `new:` and the folder of a session that is yet to start. */
export function draftOf(owner: string): Draft {
  const draft = drafts.get(owner) ?? new Draft(owner)
  drafts.set(owner, draft)
  return draft
}

/** Those of every tab. */
export function discardDrafts(owner: string): void {
  for (const key of keysOf(owner)) {
    del((JSON.parse(localStorage.getItem(key) as string) as Saved).filesKey).catch(unsaved)
    localStorage.removeItem(key)
  }
  drafts.delete(owner)
}

/** The prompt as the model gets it. */
export function textOf({ text, comments }: Contents): string {
  const notes = comments.map(({ path, line, removed, code, text: note }) => {
    const place = `${path}${line ? `:${line}` : ''}${removed ? ' (−)' : ''}`
    return `${place}\n> ${code.trim()}\n${note}`
  })
  return [text, ...notes].filter((part) => part.trim()).join('\n\n')
}
