import { Store } from './store.js'

const PREFIX = 'tab:'

/** Names this tab across reloads. */
export const tab = { id: '' }

/** The folder in which `oneworks web` ran to open this tab. A later run, in another project, does not change it. */
export const launchFolder = new Store(sessionStorage.getItem('folder') ?? localStorage.getItem('folder') ?? '')

export function setLaunchFolder(folder: string): void {
  launchFolder.set(folder)
  sessionStorage.setItem('folder', folder)
  // For a tab that is opened by hand.
  localStorage.setItem('folder', folder)
}

/** The lock lasts as long as the page. */
function hold(id: string): Promise<boolean> {
  return new Promise((resolve) => {
    void navigator.locks.request(PREFIX + id, { ifAvailable: true }, (lock) => {
      resolve(Boolean(lock))
      return lock && new Promise(() => {})
    })
  })
}

/** A duplicated tab inherits its original's storage, and finds that id taken. */
export async function claimTab(): Promise<void> {
  tab.id = sessionStorage.getItem('tab') ?? crypto.randomUUID()
  while (!(await hold(tab.id))) tab.id = crypto.randomUUID()
  sessionStorage.setItem('tab', tab.id)
  sessionStorage.setItem('folder', launchFolder.value)
}

export async function openTabs(): Promise<string[]> {
  const { held = [] } = await navigator.locks.query()
  return held.flatMap(({ name = '' }) => (name.startsWith(PREFIX) ? name.slice(PREFIX.length) : []))
}
