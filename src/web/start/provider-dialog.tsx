import { type ReactNode, useState } from 'react'
import type { Output } from '../../protocol/api.js'
import { api } from '../state/api.js'
import { useLoaded } from '../state/requests.js'
import { formatTime } from '../text/format.js'
import { t } from '../text/language.js'
import { refusal } from '../text/problems.js'
import { Button } from '../ui/buttons.js'
import { FormDialog } from '../ui/dialog.js'
import { Loading, Notice, ProblemNotice } from '../ui/messages.js'

type Provider = Output<'listProviders'>[number]
type Props = { cwd: string; onSaved: () => void; onClose: () => void }

const check = async () => ({ providers: await api.listProviders({}), at: new Date() })

function KeyState({ provider, at, onCheck }: { provider: Provider; at: Date; onCheck: () => void }): ReactNode {
  const { present, keyVariables, keyOptional } = provider
  if (present.length) return <Notice level="info" role="status" text={t.keyFound(present)} />
  if (!keyVariables.length) return null
  const text = `${keyOptional ? t.keyOptional(keyVariables) : t.keyMissing(keyVariables)}\n${t.checkedAt(formatTime(at))}`
  return (
    <Notice level={keyOptional ? 'info' : 'warning'} role="status" text={text}>
      <Button onClick={onCheck}>{t.checkAgain}</Button>
    </Notice>
  )
}

/** Names the variable that holds the key. The key itself never comes near the browser. */
export function ProviderDialog({ cwd, onSaved, onClose }: Props): ReactNode {
  const { value: found, problem, reload } = useLoaded(check)
  const [form, setForm] = useState({ id: '', baseUrl: '', model: '' })
  const providers = found?.providers ?? []
  const provider =
    providers.find(({ id }) => id === form.id) ?? providers.find(({ present }) => present.length) ?? providers[0]

  const save = async (): Promise<void> => {
    if (!provider) return
    const { id, present, keyOptional, keyVariables } = provider
    if (!present.length && !keyOptional) throw refusal(t.keyMissing(keyVariables))
    const [baseUrl, model] = [form.baseUrl.trim() || undefined, form.model.trim() || undefined]
    if (baseUrl && !/^https?:\/\/[^\s/]+/.test(baseUrl)) throw refusal(t.badEndpoint)
    await api.chooseProvider({ cwd, provider: id, credentialEnv: present, baseUrl, model })
    onSaved()
  }
  const field = (name: 'baseUrl' | 'model', label: string, placeholder: string): ReactNode => (
    <label className="labelled">
      {label}
      <input
        className="field"
        value={form[name]}
        placeholder={placeholder}
        maxLength={500}
        spellCheck={false}
        onChange={(event) => setForm({ ...form, [name]: event.target.value })}
      />
    </label>
  )
  return (
    <FormDialog title={t.chooseProvider} version={JSON.stringify([form, provider])} onConfirm={save} onClose={onClose}>
      <ProblemNotice problem={problem} />
      {!found && !problem && <Loading />}
      {found && provider && (
        <>
          <label className="labelled">
            {t.provider}
            <select
              className="field"
              value={provider.id}
              onChange={(event) => setForm({ id: event.target.value, baseUrl: '', model: '' })}
            >
              {providers.map(({ id }) => (
                <option key={id}>{id}</option>
              ))}
            </select>
          </label>
          {field('baseUrl', t.endpoint, provider.baseUrl)}
          {field('model', t.model, t.defaultModel)}
          <KeyState provider={provider} at={found.at} onCheck={reload} />
        </>
      )}
    </FormDialog>
  )
}
