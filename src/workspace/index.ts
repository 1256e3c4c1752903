export { Checkpoints } from './checkpoints.js'
export { findFiles } from './file-search.js'
export { createWorktree, removeWorktree, type Worktree } from './worktree.js'
export { applyWorktree, prepareWorktree, unappliedWork } from './worktree-changes.js'
