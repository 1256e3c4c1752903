import { Brain, ChevronRight, FoldVertical, Undo2 } from 'lucide-react'
import { memo, type ReactNode, use, useState } from 'react'
import type { Item } from '../../protocol/transcript.js'
import { t } from '../text/language.js'
import { wordNotice } from '../text/problems.js'
import { Button, IconButton } from '../ui/buttons.js'
import { FileChip, isImage, Picture } from '../ui/files.js'
import { Notice } from '../ui/messages.js'
import { ChangesCard } from './changes-card.js'
import { Markdown } from './markdown.js'
import { Revealed } from './match.js'
import { Controls } from './session-controls.js'
import { ToolCard } from './tool-card.js'

function Said({ item }: { item: Item & { kind: 'user' } }): ReactNode {
  const controls = use(Controls)
  return (
    <div className="said">
      {item.steered && <small>{t.steered}</small>}
      <p className="plain-text" dir="auto">
        {item.text}
      </p>
      {item.attachments?.map((file, index) =>
        isImage(file) ? <Picture key={index} image={file} name={file.name} /> : <FileChip key={index} file={file} />,
      )}
      {controls && !item.steered && (
        <IconButton
          className="rewind"
          icon={Undo2}
          label={t.rewind}
          onClick={() => controls.offerRewind(item.turnId)}
        />
      )}
    </div>
  )
}

function Reasoning({ text, streaming }: { text: string; streaming?: boolean }): ReactNode {
  const [open, setOpen] = useState(use(Revealed))
  return (
    <div className="reasoning">
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Brain /> {t.reasoning} <ChevronRight className="chevron" />
      </button>
      {open && <Markdown text={text} streaming={streaming} />}
    </div>
  )
}

const NOTICE_LENGTH = 600

/** A provider's error can run to pages. */
function FoldedNotice({ item }: { item: Item & { kind: 'notice' } }): ReactNode {
  const { text, original } = wordNotice(item)
  const [whole, setWhole] = useState(use(Revealed) || text.length <= NOTICE_LENGTH)
  return (
    <Notice level={item.level} text={whole ? text : `${text.slice(0, NOTICE_LENGTH)}…`} original={original}>
      {!whole && (
        <Button aria-expanded={false} onClick={() => setWhole(true)}>
          {t.showMore}
        </Button>
      )}
    </Notice>
  )
}

type Props = { item: Item; cwd: string; streaming?: boolean }

export const ItemView = memo(function ItemView({ item, cwd, streaming }: Props): ReactNode {
  switch (item.kind) {
    case 'user':
      return <Said item={item} />
    case 'assistant':
      return <Markdown text={item.text} streaming={streaming} />
    case 'reasoning':
      return <Reasoning text={item.text} streaming={streaming} />
    case 'tool':
      return <ToolCard item={item} cwd={cwd} />
    case 'notice':
      if (item.changes) return <ChangesCard {...item.changes} />
      if (item.code !== 'compacted') return <FoldedNotice item={item} />
      return (
        <p className="divider">
          <FoldVertical /> <span>{wordNotice(item).text}</span>
        </p>
      )
  }
})
