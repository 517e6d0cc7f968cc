// The overview of a job, the pictures of a profile, and the SQL box.
import assert from 'node:assert/strict';
import {CASES, eventually, test} from './harness.js';
import {cells} from './table_reading.js';

test('a loop that did not vectorize leads to its line', async ({page, open, runJob}) => {
  const job = await runJob({type: 'auto', corpus_dir: `${CASES}/forced-loop`});
  await open(`/jobs/${job.id}`);
  await page.getByRole('region', {name: 'Loops that did not vectorize'}).locator('a.mono').first().click();
  await page.locator('.line.chosen').getByText('Loop not vectorized', {exact: true}).waitFor();
  await page.getByLabel('Only loops that did not vectorize').check();
  await eventually(() => page.locator('.note:not(.loop.warn)').count(), 0);
  assert(await page.locator('.note.loop.warn').count() > 0);
});

test('a profile has its copies, its lines and its flames', async ({page, open, runJob, ask}) => {
  const job = await runJob({type: 'auto,call_stacks', corpus_dir: await ask('profiled_program', 'stacks')});
  await open(`/jobs/${job.id}`);
  assert.match(await page.getByRole('region', {name: 'Bytes moved'}).getByRole('listitem').first().textContent(), /^76.3 MiBcopier/);
  await page.getByRole('region', {name: 'Hotspots'}).locator('a.mono').first().click();
  await page.locator('.line.chosen').getByText(/operations/).waitFor();
  await open(`/jobs/${job.id}/bytes_flops`);
  await page.getByText('Figures', {exact: true}).click();
  await page.locator('.picture-figures').getByRole('row', {name: /copier.* 80,000,000/}).waitFor();
  await open(`/jobs/${job.id}/allocation_sites`);
  await page.getByText('Figures', {exact: true}).click();
  await page.locator('.picture-figures').getByRole('row', {name: /app.cpp:9 .*1,200/}).waitFor();
  await open(`/jobs/${job.id}/call_stacks`);
  await page.getByRole('button', {name: 'Flame graph of bytes moved'}).click();
  await page.locator('.flames').getByRole('button', {name: 'copier'}).click();
  await page.reload();
  await page.getByText(/Width is bytes moved.*: 80,000,000 of/).waitFor();
});

test('a corpus has its languages, and takes SQL', async ({page, open, runJob, allowError}) => {
  allowError(/status of 400/);
  const job = await runJob({type: 'auto', corpus_dir: `${CASES}/parquet`});
  await open(`/jobs/${job.id}`);
  await page.getByRole('region', {name: 'Languages'}).getByText('3 modules').waitFor();
  await page.getByRole('button', {name: 'Run duplicates'}).click();
  await page.getByText('in functions that repeat an earlier one').waitFor();
  await page.getByRole('link', {name: 'SQL'}).click();
  await page.getByLabel('One SELECT').fill('SELECT licence FROM modules');
  await page.getByRole('button', {name: 'Run', exact: true}).click();
  await page.getByText('line 1, column 8').waitFor();
  await page.getByLabel('One SELECT').fill('SELECT count(*) AS n FROM modules WHERE language = \'c\'');
  await page.keyboard.press('Control+Enter');
  await eventually(() => cells(page, 'n'), ['3']);
});
