import type { Sentences } from './server-words.js'

export const SENTENCES: Sentences = [
  // Why a call asks, or is refused.
  [
    'The deny rule {1} may cover {2}, which cannot be checked before it runs.',
    '禁止规则 {1} 可能涵盖 {2}，而这在运行前无法确认。',
  ],
  ['The deny rule {1} covers {2}.', '禁止规则 {1} 涵盖了 {2}。'],
  ['The ask rule {1} may cover {2}.', '询问规则 {1} 可能涵盖 {2}。'],
  ['The ask rule {1} covers {2}.', '询问规则 {1} 涵盖了 {2}。'],
  ['Plan mode makes no edits.', '规划模式不修改文件。'],
  ['Plan mode asks before anything that could make a change.', '在规划模式下，任何可能造成改动的操作都会先询问。'],
  ['There was nobody to ask.', '当时无人可问。'],
  ['It was not approved in time.', '未能及时获得批准。'],
  ['It needs a secret or a protected file.', '它需要访问机密信息或受保护的文件。'],
  ['The model asks to run it outside the sandbox.', '模型请求在沙箱之外运行它。'],
  ['The sandbox kept the command from changing {1}.', '沙箱阻止了该命令修改 {1}。'],
  ['The sandbox kept the command from reading {1}.', '沙箱阻止了该命令读取 {1}。'],
  ['The sandbox kept the command from connecting to the network.', '沙箱阻止了该命令访问网络。'],
  ['The sandbox kept the command from connecting to {1}.', '沙箱阻止了该命令连接 {1}。'],
  [
    'The sandbox kept the command from signalling process {1}, which runs outside it.',
    '沙箱阻止了该命令向沙箱之外的进程 {1} 发送信号。',
  ],
  ['Run oneworks on Linux, in WSL 2 or on macOS.', '请在 Linux、WSL 2 或 macOS 上运行 oneworks。'],
  ['The sandbox could not start the command ({1}).', '沙箱未能启动该命令（{1}）。'],
  [
    'The command may not write {1}; what it wrote there was moved to {2}.',
    '该命令不得写入 {1}；它写入的内容已移至 {2}。',
  ],
  ['The command may not write {1}.', '该命令不得写入 {1}。'],
  [
    '{1} is not a plain folder, so the sandbox cannot keep hidden files out of a commit.',
    '{1} 不是普通文件夹，沙箱无法防止被隐藏的文件进入提交。',
  ],
  ['Start oneworks outside any other sandbox.', '请在其他沙箱之外启动 oneworks。'],
  ['Start the container with {1}', '请用以下参数启动容器：`{1}`'],
  ['Reinstall bubblewrap, and check that this runs: {1}', '请重新安装 bubblewrap，并确认以下命令能够运行：`{1}`'],
  ['The hook plugin {1} blocked it.', '钩子插件 {1} 拦截了它。'],
  ['The sandbox could not check what the command wrote: {1}', '沙箱未能检查该命令写入的内容：{1}'],
  ['It could not be judged: {1}', '无法对它作出判断：{1}'],
  ['The user has sent a new message, which follows.', '你发来了新消息，因此它没有运行。'],
  ['The turn that started it was ended.', '启动它的那一轮已结束。'],
  ['The turn is over.', '本轮已结束。'],
  ['The decision could not be recorded.', '未能记录这一决定。'],
  ['The turn ended before it began.', '它尚未开始，本轮就已结束。'],
  [
    'The skills have changed during this turn. They can be loaded in the next.',
    '技能在本轮中发生了变化，下一轮才能加载。',
  ],
  ['{1} may use only {2}.', '{1} 只能使用 {2}。'],
  [
    '{1} would move files to a temp folder that ends with the session.',
    '{1} 会把文件移到随会话结束而删除的临时文件夹。',
  ],
  ['No rule allows {1}.', '没有规则允许 {1}。'],
  ['It edits {1}.', '它会修改 {1}。'],
  ['It writes to {1}.', '它会写入 {1}。'],
  ['Where {1} leads is only known once it runs.', '{1} 指向何处，要到运行时才能知道。'],
  ['{1} could not be understood, so no rule allows it.', '无法解析 {1}，因此没有规则允许它。'],
  ['{1} does more than run commands that a rule can name.', '{1} 所做的事超出了规则能够描述的范围。'],
  [
    "{1} changes git's settings, which control what runs without asking.",
    '{1} 会修改 git 设置，而这些设置决定了哪些程序无需询问即可运行。',
  ],
  ['{1} controls what runs without asking.', '{1} 决定了哪些程序无需询问即可运行。'],
  ['{1} can destroy {2}, which undo cannot bring back.', '{1} 可能销毁撤销也无法恢复的内容（{2}）。'],
  ['It would overwrite {1}, which undo cannot bring back.', '它会覆盖 {1}，撤销也无法恢复。'],
  ['{1} is outside the workspace.', '{1} 位于工作区之外。'],
  ['{1} may hold secrets.', '{1} 可能含有机密信息。'],
  ['{1} needs the network.', '{1} 需要访问网络。'],
  ['{1} makes changes.', '{1} 会造成改动。'],

  // Why an MCP server is not connected.
  ['It needs a sign-in. Run {1}.', '需要登录。'],
  ['It is not selected for this session', '此会话未选用它'],
  ['Cline did not ask for its tools', 'Cline 没有请求它的工具'],
  ['Not set in the environment: {1}', '未设置环境变量：{1}'],
  ['The server exited', '服务器已退出'],

  // Problems whose names and paths matter.
  ['Nothing was changed.', '未做任何更改。'],
  [
    'These files have changed since, in a way that clashes with the undo: {1}.',
    '以下文件此后被改动过，与撤销冲突：{1}。',
  ],
  ['These files have changed since the undo: {1}.', '以下文件在撤销之后被改动过：{1}。'],
  ['These files have changed in {1} too, in a way that clashes: {2}.', '以下文件在 {1} 中也被改动过，存在冲突：{2}。'],
  ["The session's folder, {1}, does not exist.", '会话的文件夹 {1} 已不存在。'],
  ['{1} is not set, and credentialEnv selects it.', '配置选用了环境变量 {1}，但它没有设置。'],
  ['The turn was cancelled.', '本轮已取消。'],
  ['The session was stopped.', '会话已停止。'],
  ['Forked from {1}.', '从 {1} 创建的分支。'],

  ['Undid the changes to {1}.', '已撤销对 {1} 的更改。'],
  ['Redid the changes to {1}.', '已恢复对 {1} 的更改。'],
  ['Nothing was deleted.', '未删除任何内容。'],
  ['Its worktree has changes that were not applied: {1}.', '其工作树中有尚未应用的更改：{1}。'],
]

/** English within the parts that vary. */
export const PHRASES: [RegExp, string][] = [
  [/,? and (\d+) more$/, '，以及另外 $1 项'],
  [/, and more$/, ' 等'],
  [/^git's data or settings in (.*)/, '$1 中的 git 数据或设置'],
  [/, and gives it your (.*)/, '，并向它提供你的 $1'],
]
