export { Checkpoints } from './checkpoints.js'
export { findFiles } from './file-search.js'
export { applyWorktree, createWorktree, removeWorktree, unappliedWork, type Worktree } from './worktree.js'
