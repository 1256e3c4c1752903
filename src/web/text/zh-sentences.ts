/** The first that fits is taken, so a longer sentence stands before one that it contains. */
export const SENTENCES: [english: string, chinese: string][] = [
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

  // What a project asks to be trusted with.
  ['Allows {1} without asking.', '无需询问即允许 {1}。'],
  ['Starts sessions in the {1} permission mode.', '以 {1} 权限模式开始会话。'],
  ['Runs commands outside the sandbox.', '在沙箱之外运行命令。'],
  ['Runs the hook plugin {1}.', '运行钩子插件 {1}。'],
  ['Runs {1} as the MCP server {2}.', '运行 {1}，作为 MCP 服务器 {2}。'],
  ['Runs {1} in each new worktree.', '在每个新工作树中运行 {1}。'],
  ['Runs a {1} Cline binary in place of the managed one.', '用 {1} 来源的 Cline 程序代替托管的版本。'],
  ['Runs {1} to install Cline.', '运行 {1} 来安装 Cline。'],
  ['Runs {1} as Cline.', '将 {1} 作为 Cline 运行。'],
  ['Connects to the MCP server {1} at {2}.', '连接位于 {2} 的 MCP 服务器 {1}。'],
  ['Shows your {1} to Cline and its commands.', '向 Cline 及其命令提供你的 {1}。'],
  ['Sends your prompts to {1}.', '把你的提示词发送到 {1}。'],
  ['Sends your prompts and {1} to {2}.', '把你的提示词和 {1} 发送到 {2}。'],
  ['Cline runs it as a hook.', 'Cline 会将其作为钩子运行。'],
  ['Cline loads it as a plugin.', 'Cline 会将其作为插件加载。'],
  [
    'The model can start it as a sub-agent, with its own prompt and model.',
    '模型可以将其作为子代理启动，并使用它自己的提示词和模型。',
  ],
  ['Some Cline versions run the scripts that it preloads.', '某些版本的 Cline 会运行它预加载的脚本。'],
  [
    'Some Cline versions load it into their own environment, where it can redirect requests.',
    '某些版本的 Cline 会将其载入自身的环境变量，从而可能改变请求的去向。',
  ],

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

  // Why a part of Cline's set-up is not imported.
  ['It is code that would run in every session, outside the sandbox.', '它是会在每个会话中、于沙箱之外运行的代码。'],
  ['It has no counterpart here.', '这里没有与之对应的功能。'],
  ['It is already there.', '已经存在。'],
  ['Its entry is wrong.', '其配置项有误。'],
  ['A different server of that name is in {1}.', '{1} 中已有另一个同名服务器。'],

  // What an undo or an apply leaves as it is.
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
]
