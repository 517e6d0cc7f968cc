// Runs scenarios in one browser for tests/test_page.py, with which it exchanges lines of JSON.
import assert from 'node:assert/strict';
import {createInterface} from 'node:readline';
import {collectErrors, launch} from './browser.js';
import {PATIENCE_MS, scenarios} from './harness.js';

const lines = createInterface({input: process.stdin})[Symbol.asyncIterator]();
const browser = await launch();
console.log = console.error; // Standard output is the channel.

/** @param {object} message */
function send(message) {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

async function receive() {
  const {value, done} = await lines.next();
  return done ? null : JSON.parse(value);
}

/**
 * @param {import('playwright-core').Page} page
 * @param {{url: string, folder: string}} order
 * @param {RegExp[]} allowed
 * @returns {import('./harness.js').Scene}
 */
function sceneOf(page, {url, folder}, allowed) {
  const api = (path, options) => fetch(`${url}/${path}`, options);
  return {
    page,
    folder,
    api,
    open: (hash) => page.goto(`${url}/#${hash}`),
    allowError: (pattern) => { allowed.push(pattern); },
    async runJob(query, body) {
      const reply = await api(`v1/jobs?${new URLSearchParams(query)}`, {method: 'POST', body});
      const job = await reply.json();
      assert.equal(reply.status, 202, job.detail);
      return (await api(`v1/jobs/${job.id}?wait=120`)).json();
    },
    async ask(action, ...values) {
      send({action, values});
      const answer = await receive();
      url = answer.url;
      return answer.value;
    },
  };
}

/** @param {{file: string, name: string, url: string, folder: string}} order */
async function run(order) {
  const context = await browser.newContext({viewport: {width: 1280, height: 800}, reducedMotion: 'reduce'});
  context.setDefaultTimeout(PATIENCE_MS);
  const errors = collectErrors(context);
  const allowed = [];
  const page = await context.newPage();
  try {
    await import(`./${order.file}`);
    await scenarios.get(order.name)(sceneOf(page, order, allowed));
    assert.deepEqual(errors.filter((error) => !allowed.some((pattern) => pattern.test(error))), []);
    return null;
  } catch (error) {
    const picture = `${order.folder}/failure.png`;
    await page.screenshot({path: picture}).catch(() => {});
    return [error.stack, ...errors, `The page is in ${picture}`].join('\n');
  } finally {
    await context.close();
  }
}

for (let order; (order = await receive());) send({failure: await run(order)});
await browser.close();
