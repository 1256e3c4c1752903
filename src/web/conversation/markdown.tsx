import { memo, type ReactNode } from 'react'
import ReactMarkdown, { type Components } from 'react-markdown'
import remarkGfm from 'remark-gfm'
import remend from 'remend'
import { t } from '../text/language.js'
import { CopyButton, OuterLink } from '../ui/buttons.js'
import { Guard } from '../ui/messages.js'
import { splitBlocks } from './blocks.js'
import { Code } from './code.js'

/** The parser is slower than linear on some input, so a longer or absurdly nested block shows as plain text. */
const MAX_BLOCK = 30_000
const DEEP_NESTING = /^[ \t]*(?:(?:>|[-+*] |\d{1,9}[.)] )[ \t]*){40}/m
const PLUGINS = [remarkGfm]

const COMPONENTS: Components = {
  a: ({ href, children }) => <OuterLink href={href}>{children}</OuterLink>,
  // Loading an image would let a reply send data to any host.
  img: ({ src, alt }) => <OuterLink href={src}>[{alt ? `${t.image}: ${alt}` : t.image}]</OuterLink>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
  pre({ node }) {
    const code = node?.children[0]
    if (code?.type !== 'element') return null
    const text = code.children[0]?.type === 'text' ? code.children[0].value.replace(/\n$/, '') : ''
    const language = String(code.properties.className ?? '').replace('language-', '')
    return (
      <div className="code-block">
        <div className="row">
          <small className="grow clip">{language}</small>
          <CopyButton text={text} />
        </div>
        <pre>
          <Code text={text} language={language} />
        </pre>
      </div>
    )
  },
}

type Props = { text: string; streaming?: boolean }

const Block = memo(function Block({ text, streaming }: Props): ReactNode {
  const plain = <pre>{text}</pre>
  if (text.length > MAX_BLOCK || DEEP_NESTING.test(text)) return plain
  return (
    <Guard fallback={plain}>
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {streaming ? remend(text, { katex: false }) : text}
      </ReactMarkdown>
    </Guard>
  )
})

export const Markdown = memo(function Markdown({ text, streaming = false }: Props): ReactNode {
  const blocks = splitBlocks(text)
  return (
    <div className="markdown">
      {blocks.map((block, index) => (
        <Block key={index} text={block} streaming={streaming && index === blocks.length - 1} />
      ))}
    </div>
  )
})
