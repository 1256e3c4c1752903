import { Brain, ChevronRight } from 'lucide-react'
import { memo, type ReactNode, useState } from 'react'
import type { Item } from '../../protocol/transcript.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { FileChip, isImage, Picture } from '../ui/files.js'
import { Notice } from '../ui/messages.js'
import { Markdown } from './markdown.js'
import { ToolCard } from './tool-card.js'

function Reasoning({ text, streaming }: { text: string; streaming?: boolean }): ReactNode {
  const [open, setOpen] = useState(false)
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
function FoldedNotice({ level, text }: Pick<Item & { kind: 'notice' }, 'level' | 'text'>): ReactNode {
  const [whole, setWhole] = useState(text.length <= NOTICE_LENGTH)
  return (
    <Notice level={level} text={whole ? text : `${text.slice(0, NOTICE_LENGTH)}…`}>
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
      return (
        <div className="said">
          <p className="plain-text" dir="auto">
            {item.text}
          </p>
          {item.attachments?.map((file, index) =>
            isImage(file) ? (
              <Picture key={index} image={file} name={file.name} />
            ) : (
              <FileChip key={index} file={file} />
            ),
          )}
        </div>
      )
    case 'assistant':
      return <Markdown text={item.text} streaming={streaming} />
    case 'reasoning':
      return <Reasoning text={item.text} streaming={streaming} />
    case 'notice':
      return <FoldedNotice level={item.level} text={item.text} />
    case 'tool':
      return <ToolCard item={item} cwd={cwd} />
  }
})
