import { ExternalLink } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import { api } from '../state/api.js'
import { useAction } from '../state/requests.js'
import { t } from '../text/language.js'
import { Button, OuterLink } from '../ui/buttons.js'
import { Dialog } from '../ui/dialog.js'
import { Loading, Notice, ProblemNotice } from '../ui/messages.js'

type Props = { cwd: string; server: string }

/** The sign-in lasts as long as this is open. */
function SignInDialog({ cwd, server, onClose }: Props & { onClose: () => void }): ReactNode {
  const [url, setUrl] = useState<string>()
  const [done, setDone] = useState(false)
  const { run, busy, problem } = useAction()
  useEffect(() => {
    const closed = new AbortController()
    void run(async () => {
      for await (const step of api.signInToMcp({ cwd, server }, closed.signal)) setUrl(step.url)
    }).then(setDone)
    return () => closed.abort()
  }, [cwd, server, run])
  return (
    <Dialog title={t.signInTo(server)} onClose={onClose}>
      {busy && (url ? <p className="muted">{t.mcpSignInWaiting}</p> : <Loading />)}
      {done && <Notice level="info" role="status" text={t.mcpSignedIn} />}
      <ProblemNotice problem={problem} />
      <div className="row end">
        <Button onClick={onClose}>{busy ? t.cancel : t.close}</Button>
        {busy && url && (
          <OuterLink href={url} className="button primary">
            {t.signInOpen} <ExternalLink />
          </OuterLink>
        )}
      </div>
    </Dialog>
  )
}

export function McpSignIn(props: Props): ReactNode {
  const [open, setOpen] = useState(false)
  return (
    <>
      <Button aria-label={t.signInTo(props.server)} onClick={() => setOpen(true)}>
        {t.signIn}
      </Button>
      {open && <SignInDialog {...props} onClose={() => setOpen(false)} />}
    </>
  )
}
