// The frame that every view shares.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {test} from './harness.js';

test('an unknown address says so', async ({page, open}) => {
  await open('/nowhere');
  await page.getByText('There is no such page').waitFor();
  assert.match(await page.evaluate(() => Chart.version), /^3\./);
});

test('the policy refuses markup from strings', async ({page, open, allowError}) => {
  allowError(/TrustedHTML/);
  await open('/nowhere');
  await assert.rejects(page.evaluate(() => { document.body.innerHTML = '<b>'; }), /TrustedHTML/);
});

test('quoted words pass through a shell unchanged', async ({page, open}) => {
  const words = ['', 'plain', "it's", '$(echo x) `echo y` "z"', 'a\\b\nc', '*', '~', 'a&b;c'];
  await open('/nowhere');
  const quoted = await page.evaluate(async (all) => all.map((await import('./page/api.js')).shellQuote), words);
  const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${quoted.join(' ')}`], {encoding: 'utf8'});
  assert.deepEqual(printed.split('\0').slice(0, -1), words);
});
