import { useCallback, useEffect } from 'react'
import type { Project } from '../../protocol/values.js'
import { api } from './api.js'
import { type Loaded, useLoaded } from './requests.js'

/** Config is edited in other windows, so it is read again whenever this one gets the focus. */
export function useProject(cwd: string): Loaded<Project> {
  const project = useLoaded(useCallback(() => api.getProject({ cwd }), [cwd]))
  useEffect(() => {
    addEventListener('focus', project.reload)
    return () => removeEventListener('focus', project.reload)
  }, [project.reload])
  return project
}
