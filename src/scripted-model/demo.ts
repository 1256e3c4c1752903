import type { ModelReply, ModelRequest } from './script.js'

const WRONG = 'sum + item.price'
const RIGHT = 'sum + item.price * item.quantity'
const RUN_TEST = { name: 'run_commands', input: { commands: ['node cart.test.mjs'] } }

export const DEMO_FILES = {
  'cart.mjs': `export function total(items) {\n  return items.reduce((sum, item) => ${WRONG}, 0)\n}\n`,
  'tidy.mjs': "import { rmSync } from 'node:fs'\n\nrmSync('cart.test.mjs')\nconsole.log('Tidied up.')\n",
  'cart.test.mjs': [
    "import { total } from './cart.mjs'",
    '',
    'const got = total([{ price: 4, quantity: 3 }, { price: 5, quantity: 1 }])',
    "console.log(got === 17 ? 'PASS: the total is 17' : 'FAIL: expected 17, got ' + got)",
    'process.exitCode = got === 17 ? 0 : 1',
    '',
  ].join('\n'),
}

const FIX = 'The cart test fails. Find out why and fix it.'
const FOLLOW_UP = 'What did you change, and why?'
const TIDY = 'Run tidy.mjs.'
export const DEMO_PROMPTS = [FIX, FOLLOW_UP, TIDY]

/** The words are fixed, but each depends on what Cline really sends back: a test result, or the earlier turn. */
export function demoScript(request: ModelRequest): ModelReply {
  if (request.prompt.includes(FOLLOW_UP)) {
    return request.raw.includes(RIGHT)
      ? say(
          `In \`cart.mjs\` I changed \`${WRONG}\` to \`${RIGHT}\`, because the total ignored how many of each item there were.`,
        )
      : say('I see no earlier edit in this conversation.')
  }
  const result = request.toolResults.at(-1) ?? ''
  if (/rejected|not run/i.test(result)) return say('That was not approved, so I have stopped.')
  if (request.prompt.includes(TIDY))
    return request.step
      ? say('It has run.')
      : { tools: [{ name: 'run_commands', input: { commands: ['node tidy.mjs'] } }] }
  if (!request.prompt.includes(FIX))
    return say('I am only a script and know three prompts. Run `oneworks init` to set up a real model.')
  if (result.includes('PASS: the total is 17'))
    return say('The test passes now. `total()` added up prices and **ignored quantities**.')
  const steps: ModelReply[] = [
    { ...say('I will run the test first.'), tools: [RUN_TEST] },
    {
      ...say('It fails. Let me read the code.'),
      tools: [{ name: 'read_files', input: { files: [{ path: 'cart.mjs' }] } }],
    },
    {
      ...say('Each price has to be multiplied by its quantity.'),
      tools: [{ name: 'editor', input: { path: 'cart.mjs', old_text: `${WRONG},`, new_text: `${RIGHT},` } }],
    },
    { ...say('Now the test again.'), tools: [RUN_TEST] },
  ]
  return steps[request.step] ?? say('The test still fails, and my script ends here.')
}

function say(text: string): ModelReply {
  return { text: text.split(/(?<= )/), pauseMs: 12 }
}
