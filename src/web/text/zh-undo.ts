import type { Sentences } from './server-words.js'

/** What an undo or an apply leaves as it is. It loads with the panel that does those. */
export const UNDO_ZH: Sentences = [
  ['A command changed these ignored paths, which stay as they are: {1}.', '命令改动了以下被忽略的路径：{1}。'],
  [
    'Any change by a command inside these ignored folders stays: {1}.',
    '命令在以下被忽略的文件夹内所做的任何改动：{1}。',
  ],
  ['{1} had hard links, and its other names keep the edit.', '{1} 有硬链接，其他名称下的内容仍保留该修改。'],
  [
    'If you saved one of these while a long command ran, that was undone too, and a redo returns it: {1}.',
    '如果你在耗时较长的命令运行期间保存过以下文件，你的改动也已被撤销，重做即可找回：{1}。',
  ],
  ['These are ignored, and stay in the worktree: {1}.', '以下内容被忽略，仍留在工作树中：{1}。'],
  [
    'These could not be replaced without a loss, and stay as they are: {1}.',
    '以下内容无法在不丢失数据的前提下替换：{1}。',
  ],
  [
    'No copy was kept of these, as they were too large, unreadable or gone from git: {1}.',
    '以下文件过大、无法读取或已不在 git 中，没有保留副本：{1}。',
  ],
  ['{1} is outside the project, so an edit of it stays.', '{1} 位于项目之外，对它的修改不会撤销。'],
  ['A command made a commit or moved HEAD.', '有命令创建了提交或移动了 HEAD。'],
  ["Git's history stays as it is.", 'git 历史保持不变。'],
  ['A command made a commit or moved HEAD in {1}.', '有命令在 {1} 中创建了提交或移动了 HEAD。'],
  [
    'A command created the git repository in {1}, which is not covered.',
    '有命令在 {1} 中创建了 git 仓库，这不在撤销范围内。',
  ],
  [
    'A command removed the git repository in {1}, which is not covered.',
    '有命令删除了 {1} 中的 git 仓库，这不在撤销范围内。',
  ],
  ['A command created the git repository, which is not covered.', '有命令创建了 git 仓库，这不在撤销范围内。'],
  ['A command removed the git repository, which is not covered.', '有命令删除了 git 仓库，这不在撤销范围内。'],
  [
    'A command moved these here from a place that is not covered, so they may be the only copies: {1}.',
    '以下内容由命令从撤销范围之外移入，可能是仅有的副本：{1}。',
  ],
  [
    'These changed after the server stopped in the middle of a call, so they may be yours: {1}.',
    '以下内容是在服务器于调用中途停止后改动的，可能出自你手：{1}。',
  ],
  ["{1} is one of git's own files, so an edit of it stays.", '{1} 是 git 自己的文件，对它的修改不会撤销。'],
  ['No checkpoint could be taken for a command: {1}', '未能为某条命令创建检查点：{1}'],
  ['No checkpoint could be taken for an edit of {1}: {2}', '未能为对 {1} 的修改创建检查点：{2}'],
  [
    'The job {1} ran in the background, and what it changed there stays.',
    '后台任务 {1} 在运行期间所做的更改保持不变。',
  ],
  [
    'That turn was imported, or ran before there were checkpoints, so what it changed stays.',
    '该轮是导入的，或早于检查点功能，它所做的更改保持不变。',
  ],
  [
    'The checkpoints up to turn {1} were deleted to stay within the size limit.',
    '第 {1} 轮及之前的检查点已因空间限制被删除。',
  ],
]
