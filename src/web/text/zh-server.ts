import type { Glossary } from './server-words.js'

export const serverZh: Glossary = {
  unknown: '服务器有一条消息。',
  causes: { invalid_input: '服务器无法接受该输入：某个值缺失、过长或类型不对。' },
  steps: {},
}
