import { join } from 'node:path'
import { userHome } from '../../../platform/paths.js'
import type { Env } from '../../../protocol/api.js'
import { entriesOf, kindOf } from '../folders.js'

/** Where Cline keeps a user's set-up. Of two things with one name, it uses the one that is listed first here. */
export function clineFolders(env: Env) {
  const home = userHome(env)
  const cline = env.CLINE_DIR?.trim() || join(home, '.cline')
  const settings = join(env.CLINE_DATA_DIR?.trim() || join(cline, 'data'), 'settings')
  const documents = [home, ...(env.OneDrive ? [env.OneDrive] : [])].map((parent) => join(parent, 'Documents', 'Cline'))
  const inDocuments = (name: string): string[] => documents.map((folder) => join(folder, name))
  return {
    rules: [...inDocuments('Rules'), join(home, 'Cline', 'Rules'), join(cline, 'rules')],
    agentsFile: join(home, '.agents', 'AGENTS.md'),
    skills: [join(home, '.agents', 'skills'), join(cline, 'skills')],
    workflows: [join(cline, 'workflows'), ...inDocuments('Workflows')],
    agents: [join(cline, 'agents'), ...inDocuments('Agents')],
    hooks: join(cline, 'hooks'),
    extensionHooks: inDocuments('Hooks'),
    plugins: [join(cline, 'plugins'), ...inDocuments('Plugins')],
    agentPlugins: join(home, '.agents', 'plugins'),
    /** It says which plugins are switched off, and holds nothing about providers. */
    switches: join(settings, 'global-settings.json'),
    mcpSettings: [
      env.CLINE_MCP_SETTINGS_PATH?.trim() || join(settings, MCP_SETTINGS),
      ...extensionFolders(env).map((folder) => join(folder, 'settings', MCP_SETTINGS)),
    ],
  }
}

export const MCP_SETTINGS = 'cline_mcp_settings.json'

/** The extension's storage in VS Code and in each of its forks, also on the remote side of one. */
export function extensionFolders(env: Env): string[] {
  const home = userHome(env)
  const parents = [
    env.XDG_CONFIG_HOME,
    join(home, '.config'),
    join(home, 'Library', 'Application Support'),
    env.APPDATA,
  ]
  const editors = [
    ...[...new Set(parents)].flatMap((parent) => (parent ? entriesOf(parent) : [])),
    ...['vscode', 'vscodium', 'cursor', 'windsurf'].map((name) => join(home, `.${name}-server`, 'data')),
    join(home, '.vscode-server-insiders', 'data'),
    join(home, '.vscode-remote', 'data'),
    join(home, '.local', 'share', 'code-server'),
  ]
  return editors
    .map((editor) => join(editor, 'User', 'globalStorage', 'saoudrizwan.claude-dev'))
    .filter((folder) => kindOf(folder) === 'folder')
}
