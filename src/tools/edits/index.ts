export { applyEdit } from './apply.js'
export { type EditPlan, planEdit, sameChange } from './plan.js'
export { previewEdit } from './preview.js'
export { EDIT_TOOLS, type EditToolName, editToolFor } from './tools.js'
