import type { Sentences } from './server-words.js'

/** What a project asks to be trusted with. It loads with the dialog that asks. */
export const TRUST_ZH: Sentences = [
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
  ['Sends your prompts and your {1} to {2}.', '把你的提示词和 {1} 发送到 {2}。'],
  ['Cline runs it as a hook.', 'Cline 会将其作为钩子运行。'],
  ['Cline loads it as a plugin.', 'Cline 会将其作为插件加载。'],
  ['Some Cline versions run the scripts that it preloads.', '某些版本的 Cline 会运行它预加载的脚本。'],
  [
    'Some Cline versions load it into their own environment, where it can redirect requests.',
    '某些版本的 Cline 会将其载入自身的环境变量，从而可能改变请求的去向。',
  ],
  ["Turns on Cline's telemetry.", '开启 Cline 的遥测。'],
  [
    'The model can start it as a sub-agent, with its own prompt and model.',
    '模型可以将其作为子代理启动，并使用它自己的提示词和模型。',
  ],
]
