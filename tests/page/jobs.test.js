// Starting, following and finding jobs.
import assert from 'node:assert/strict';
import {copyFileSync, mkdirSync, readFileSync, utimesSync, writeFileSync} from 'node:fs';
import {gzipSync} from 'node:zlib';
import {execFileSync} from 'node:child_process';
import {CASES, TOP, eventually, test} from './harness.js';

const SAMPLE = readFileSync(`${TOP}etc/sample.ll`);
const MARKUP = '<img src=x onerror=alert(1)>"&amp;';
const TYPED = MARKUP.replaceAll(' ', '\\ ');

/** @param {import('playwright-core').Page} page */
async function start(page) {
  await page.getByRole('button', {name: 'Start the job'}).click();
  await page.waitForURL(/#\/jobs\/\w+/);
  return page.url().match(/#\/jobs\/(\w+)/)[1];
}

/**
 * @param {import('playwright-core').Page} page
 * @param {string} state
 */
function reaches(page, state) {
  return page.locator('.job-header').getByText(state, {exact: true}).waitFor();
}

test('a folder keeps its paths, and failures and labels are text', async ({page, open, api, folder}) => {
  const deep = `build/${'ü'.repeat(70)}`;
  mkdirSync(`${folder}/${deep}`, {recursive: true});
  writeFileSync(`${folder}/${deep}/a.ll`, SAMPLE);
  writeFileSync(`${folder}/build/a.c`, 'int a;\n');
  writeFileSync(`${folder}/build/${MARKUP}.bc`, Buffer.from('BC\xc0\xde, and no more', 'latin1'));
  await open('/');
  await page.locator('[webkitdirectory]').setInputFiles(`${folder}/build`);
  await page.getByText('3 files').waitFor();
  await page.getByLabel('Labels').fill(`note=${TYPED}, list=a\\,b`);
  const id = await start(page);
  await reaches(page, 'partial');
  await page.getByRole('alert').getByText(`build/${MARKUP}.bc`, {exact: true}).first().waitFor();
  await page.getByRole('region', {name: 'What was read'}).getByText('build.tar: 1 input read, 1 failed, 1 skipped').waitFor();
  await page.getByText('Skipped build/a.c').waitFor();
  assert.deepEqual(await page.locator('a.label').allTextContents(), [`note=${MARKUP}`, 'list=a,b']);
  assert.equal(await page.locator('main img').count(), 0);
  const {rows} = await (await api(`v1/jobs/${id}/results/module_properties?partial=1&rollup=module`)).json();
  assert.deepEqual(rows.map((row) => row.module), [`${deep}/a.ll`]);
  await page.getByRole('link', {name: 'Errors', exact: true}).click();
  await page.getByRole('cell', {name: 'module_properties', exact: true}).waitFor();
});

test('a dropped archive gets the chosen analyses, and others join its job', async ({page, open, api, folder}) => {
  copyFileSync(`${CASES}/gate/base/k.opt.yaml`, `${folder}/k.opt.yaml`);
  const archive = gzipSync(execFileSync('tar', ['-C', folder, '-c', 'k.opt.yaml']));
  await open('/');
  const dataTransfer = await page.evaluateHandle((bytes) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(bytes)], 'build.tar.gz'));
    return transfer;
  }, [...archive]);
  await page.locator('.drop').dispatchEvent('drop', {dataTransfer});
  await page.getByLabel('Optimization remarks').check();
  await page.getByText('Parameters of remarks', {exact: true}).click();
  await page.locator('[name="remarks.pass_name"]').fill('loop-vectorize');
  const id = await start(page);
  await reaches(page, 'succeeded');
  const {rows} = await (await api(`v1/jobs/${id}/results/remarks?rollup=pass`)).json();
  assert.deepEqual(rows.map((row) => row.pass), ['loop-vectorize']);

  await page.getByRole('link', {name: 'Other analyses'}).click();
  await page.getByText('The inputs of job').waitFor();
  await page.getByText(/^Choose among/).first().click();
  await page.getByLabel('remark_count', {exact: true}).check();
  assert.equal(await start(page), id);
  await page.getByRole('columnheader', {name: 'Count'}).waitFor();
});

test('only a part of the input is read', async ({page, open, api, folder}) => {
  for (const project of ['app', 'lib1', 'lib2']) {
    mkdirSync(`${folder}/corpus/${project}`, {recursive: true});
    writeFileSync(`${folder}/corpus/${project}/a.ll`, SAMPLE);
  }
  await open('/');
  await page.getByLabel('Or a path on the server').fill(`${folder}/corpus`);
  await page.getByText('Read only a part').click();
  await page.getByLabel('Projects whose name holds').fill('lib');
  await page.getByLabel('At most this many projects').fill('1');
  const id = await start(page);
  await reaches(page, 'succeeded');
  const {rows} = await (await api(`v1/jobs/${id}/results/module_properties?rollup=project`)).json();
  assert.deepEqual(rows.map((row) => row.project), ['lib1']);
  await page.getByRole('link', {name: 'Other analyses'}).click();
  await page.getByText(/with .*project_filter=lib/).waitFor();
});

test('a running job shows progress, and can be cancelled, pinned and deleted', async ({page, open, api, ask}) => {
  await ask('own_daemon', '--max-cache', '0');
  await open('/');
  await page.getByLabel('Or a path on the server').fill(await ask('endless_corpus'));
  const id = await start(page);
  await page.getByText(/of 5,000 inputs, about .* left/).waitFor();
  await page.getByRole('button', {name: 'Cancel'}).click();
  await page.getByText('The job was cancelled').waitFor();
  await page.getByRole('button', {name: 'Pin'}).click();
  await reaches(page, 'pinned');
  await page.getByRole('button', {name: 'Unpin'}).waitFor();
  assert.equal((await (await api(`v1/jobs/${id}`)).json()).pinned, true);
  page.on('dialog', (dialog) => dialog.accept());
  await page.getByRole('button', {name: 'Delete'}).click();
  await page.getByText('No jobs yet').waitFor();
});

test('the form says what is wrong, and an upload can be cancelled', async ({page, open, allowError, folder}) => {
  allowError(/status of 4\d\d/);
  const startButton = page.getByRole('button', {name: 'Start the job'});
  await open('/');
  await startButton.click();
  await page.getByText('Drop some files, or type a path').waitFor();
  await page.getByLabel('Or a path on the server').fill(`${folder}/absent`);
  await startButton.click();
  await page.getByRole('alert').getByText(/absent/).waitFor();
  await page.route(/v1\/jobs/, () => {}); // The upload hangs.
  await page.locator('[multiple]').setInputFiles(`${TOP}etc/sample.ll`);
  await startButton.click();
  await page.getByRole('button', {name: 'Cancel'}).click();
  await page.getByText('The upload was cancelled').waitFor();
  assert(await startButton.isEnabled());
});

test('the list filters, updates itself, and outlives the daemon', async ({page, open, ask, runJob, allowError}) => {
  allowError(/net::ERR_/);
  await ask('own_daemon');
  const ids = () => page.locator('tbody a.mono').allTextContents();
  const good = await runJob({'label.branch': MARKUP}, SAMPLE);
  const bad = await runJob({'label.branch': 'main'}, 'no module');
  await open('/jobs');
  await eventually(ids, [bad.id, good.id]);
  await page.getByLabel('State').selectOption('failed');
  await eventually(ids, [bad.id]);
  await page.getByLabel('State').selectOption('');
  await page.getByLabel('Labels').fill(`branch=${TYPED}`);
  await page.keyboard.press('Enter');
  await eventually(ids, [good.id]);
  await page.reload();
  await eventually(ids, [good.id]);

  await ask('kill_daemon');
  await page.getByText('The daemon does not answer').waitFor();
  await ask('revive_daemon');
  const later = await runJob({'label.branch': MARKUP}, SAMPLE);
  await eventually(ids, [later.id, good.id]);
  await page.getByText('The daemon does not answer').waitFor({state: 'hidden'});
});

test('it asks for a token, and for one that may write', async ({page, open, ask, folder, allowError}) => {
  allowError(/status of 40[13]/);
  const [reader, writer] = ['r'.repeat(32), 'w'.repeat(32)];
  writeFileSync(`${folder}/tokens`, `${reader} read\n${writer} write\n`, {mode: 0o600});
  await ask('own_daemon', '--token-file', `${folder}/tokens`);
  const answer = async (question, token) => {
    await page.getByRole('dialog').getByText(question).waitFor();
    await page.getByRole('dialog').locator('input').fill(token);
    await page.keyboard.press('Enter');
  };
  await open('/');
  await answer('Ask whoever runs it', 'wrong');
  await answer('does not know that token', reader);
  await page.locator('[multiple]').setInputFiles({name: 'bad.bc', mimeType: 'application/json', buffer: Buffer.from('{}')});
  await page.getByRole('button', {name: 'Start the job'}).click();
  await answer('may only read', 'mistyped');
  await page.getByRole('dialog').getByText('does not know that token').waitFor();
  assert.equal(await page.evaluate(() => sessionStorage.getItem('irstatd.token')), reader);
  await answer('does not know that token', writer);
  await reaches(page, 'failed');
  const saved = page.waitForEvent('download');
  await page.getByRole('button', {name: 'Save the errors'}).click();
  assert.match(readFileSync(await (await saved).path(), 'utf8'), /^project,module,.*\n,bad\.bc,/);
  const line = await page.evaluate(async () => (await import('./page/api.js')).curlLine('v1/jobs?limit=1'));
  assert(!line.includes(writer));
  const printed = execFileSync('sh', ['-c', line], {env: {PATH: process.env.PATH, IRSTATD_TOKEN: reader}, stdio: 'pipe'});
  assert.equal(JSON.parse(printed).total, 1);
});

test('a job that is deleted while it is watched says so', async ({page, open, api, ask, allowError}) => {
  allowError(/status of 404/);
  await ask('own_daemon', '--max-cache', '0');
  const query = new URLSearchParams({corpus_dir: await ask('endless_corpus')});
  const {id} = await (await api(`v1/jobs?${query}`, {method: 'POST'})).json();
  await open(`/jobs/${id}`);
  await page.getByRole('button', {name: 'Cancel'}).waitFor();
  await api(`v1/jobs/${id}`, {method: 'DELETE'});
  await page.getByText('The job was deleted').waitFor();
  assert.equal(await page.getByRole('button', {name: 'Pin'}).count(), 0);
});

test('picks add up, labels split at spaces, and a rebuilt file is named', async ({page, open, folder, allowError}) => {
  allowError(/net::ERR_/);
  for (const name of ['a', 'b']) writeFileSync(`${folder}/${name}.ll`, SAMPLE);
  await open('/');
  for (const name of ['a', 'b']) await page.locator('[multiple]').setInputFiles(`${folder}/${name}.ll`);
  await page.getByText('2 files').waitFor();
  await page.getByLabel('Labels').fill('a=1 b=two words');
  writeFileSync(`${folder}/b.ll`, `${SAMPLE}\n`);
  utimesSync(`${folder}/b.ll`, 1, 1);
  await page.getByRole('button', {name: 'Start the job'}).click();
  await page.getByText('b.ll has changed').waitFor();
  await page.locator('[multiple]').setInputFiles(`${folder}/b.ll`);
  await start(page);
  await eventually(() => page.locator('a.label').allTextContents(), ['a=1', 'b=two words']);
});

test('the list keeps its nodes as jobs arrive', async ({page, open, ask, runJob}) => {
  await ask('own_daemon');
  const first = await runJob({filename: 'first.ll'}, SAMPLE);
  await open('/jobs');
  const link = await page.getByRole('link', {name: first.id}).elementHandle();
  await runJob({filename: 'second.ll'}, SAMPLE);
  await page.getByText('second.ll').waitFor();
  assert(await link.evaluate((node) => node.isConnected));
});
