import { matchesKey } from '@earendil-works/pi-tui'
import type { Actions } from './actions.js'
import { TextDialog } from './dialogs.js'
import type { Question } from './question.js'
import type { View } from './view.js'

/** What a key does while a request is open. False leaves the key to the editor. */
export function answerKey(key: string, view: View, actions: Actions): boolean {
  const { question, editor } = view
  if (!question || editor.suggesting) return false
  const text = editor.shown
  if (!text) question.arm()
  const choosing = !text || question.isKey(text)
  const step = matchesKey(key, 'down') ? 1 : matchesKey(key, 'up') ? -1 : 0
  if (choosing && step) {
    question.arm()
    editor.text = question.keyBeside(text, step)
  } else if (choosing && matchesKey(key, 'enter')) {
    const answer = question.chosen(text)?.answer
    editor.text = ''
    if (answer === 'rules') void editRules(question, view)
    else if (answer) actions.answer(question, answer)
  } else if (matchesKey(key, 'tab') && !text.startsWith('/')) {
    if (!choosing) view.aside = [view.aside, editor.text].filter(Boolean).join('\n')
    editor.text = ''
  } else return false
  return true
}

async function editRules(question: Question, view: View): Promise<void> {
  const text = await view.ask(new TextDialog(view.screen, 'What to allow, one rule a line', question.rules.join('\n')))
  const rules = text?.split('\n').flatMap((line) => line.trim() || [])
  if (rules?.length) question.rules = rules
  view.screen.requestRender()
}
