import { preference } from '../state/store.js'
import { en } from './en.js'

export const language = preference<'en' | 'zh-CN'>('language', navigator.language.startsWith('zh') ? 'zh-CN' : 'en')
// Drafts and the address survive a reload, so the language can be a constant while the page runs.
language.subscribe(() => location.reload())

export const t = language.value === 'zh-CN' ? (await import('./zh.js')).zh : en
