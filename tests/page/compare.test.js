// Comparing two jobs, and the gate.
import assert from 'node:assert/strict';
import {execSync} from 'node:child_process';
import {readFileSync} from 'node:fs';
import {CASES, eventually, test} from './harness.js';
import {cells, MARKUP} from './table_reading.js';

/** @param {string} name */
function build(name) {
  return readFileSync(`${CASES}/gate/${name}/k.opt.yaml`, 'utf8')
    .replace(/\b_Z5scale\w+/g, `'${MARKUP}'`).replaceAll('File: k.cpp', `File: '${MARKUP}.cpp'`);
}

/** @type {(scene: import('./harness.js').Scene, remarks: string, type?: string) => Promise<string>} */
async function post({runJob}, remarks, type = 'function_size,loops') {
  return (await runJob({type, filename: 'k.opt.yaml'}, remarks)).id;
}

test('two jobs are picked and their differences listed', async (scene) => {
  const {page, open, api} = scene;
  const [base, head] = [await post(scene, build('base')), await post(scene, build('pr'))];
  await open('/compare');
  await page.getByLabel(/^Base, before/).selectOption(base);
  await page.waitForURL((url) => url.hash.includes(base));
  await page.getByLabel(/^Head, after/).selectOption(head);
  await page.getByRole('region', {name: 'Loops that were lost'}).getByText('1 → 0').first().waitFor();
  assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  /** @type {(type: string, more?: string) => Promise<string[]>} */
  const functions = async (type, more = '') => (await (await api(`v1/compare/${type}?base=${base}&head=${head}&demangle=1${more}`)).json())
    .rows.map((/** @type {any} */ row) => row.function);
  const changed = await functions('function_size');
  assert(changed.includes(MARKUP));
  await eventually(() => cells(page, 'function'), changed);
  await page.getByLabel('Also list unchanged rows').click();
  const all = await functions('function_size', '&unchanged=1');
  assert(all.length > changed.length);
  await eventually(() => cells(page, 'function'), all);
  await page.getByRole('link', {name: 'loops', exact: true}).click();
  await eventually(() => cells(page, 'function'), await functions('loops'));
  assert.equal((await (await api(`v1/jobs/${head}`)).json()).verdict, undefined);
});

test('the gate runs on a click and takes rules', async (scene) => {
  const {page, open, api, allowError} = scene;
  allowError(/status of (400|409)/);
  const [base, head] = [await post(scene, build('base')), await post(scene, build('pr'))];
  await open(`/compare?base=${base}&head=${head}`);
  const run = page.getByRole('button', {name: 'Run the gate'});
  await run.click();
  await page.locator('.verdict', {hasText: 'Fail'}).waitFor();
  const finding = page.getByRole('listitem').filter({hasText: 'lost_vectorization'}).filter({hasText: `${MARKUP}: `});
  assert((await finding.first().innerText()).includes(`${MARKUP}.cpp:`));
  assert.equal(await page.locator('main img').count(), 0);
  assert.equal((await (await api(`v1/jobs/${head}`)).json()).verdict, 'fail');

  await page.getByText('Rules', {exact: true}).click();
  await page.getByLabel('Rules, as JSON').fill('{"version": 1, "rules": [{"rule": "lost_vectorisation"}]}');
  await run.click();
  await page.getByRole('alert').filter({hasText: /did not run.*lost_vectorization/}).waitFor();
  await page.getByLabel('Rules, as JSON').fill(`{"version": 1, "rules": [
    {"rule": "lost_vectorization", "level": "warn", "comment": "it's known"}, {"rule": "stack_growth", "level": "warn"}]}`);
  await run.click();
  await page.locator('.verdict', {hasText: 'Pass'}).waitFor();
  const command = await page.getByRole('textbox', {name: 'The same verdict with curl'}).inputValue();
  assert.equal(JSON.parse(execSync(command, {encoding: 'utf8', stdio: 'pipe'})).verdict, 'pass');
});

test('missing evidence is inconclusive', async (scene) => {
  const {page, open, allowError} = scene;
  allowError(/status of 424/);
  const head = await post(scene, '--- !Passed\nPass: licm\nName: Hoisted\nFunction: f\n...\n', 'remark_count');
  await open(`/compare?base=${await post(scene, build('base'))}&head=${head}`);
  await page.getByText('These jobs have no table in common').waitFor();
  await page.getByRole('button', {name: 'Run the gate'}).click();
  await page.locator('.verdict', {hasText: 'Inconclusive'}).waitFor();
  await page.getByText('Cannot judge').first().waitFor();
});

test('the verdict is that of the pair shown, and outlasts a change of tab', async (scene) => {
  const {page, open, allowError} = scene;
  allowError(/status of 409/);
  const [base, same, worse] = [await post(scene, build('base')), await post(scene, build('base')), await post(scene, build('pr'))];
  await open(`/compare?base=${base}&head=${same}`);
  await page.getByRole('button', {name: 'Run the gate'}).click();
  await page.locator('.verdict', {hasText: 'Pass'}).waitFor();
  await page.getByLabel(/^Head, after/).selectOption(worse);
  await page.locator('.verdict').waitFor({state: 'detached'});

  let release;
  const held = new Promise((resolve) => { release = resolve; });
  await page.route(/v1\/gate/, (route) => held.then(() => route.continue()));
  const rules = '{"version": 1, "rules": []}';
  await page.getByText('Rules', {exact: true}).click();
  await page.getByLabel('Rules, as JSON').fill(rules);
  await page.getByRole('button', {name: 'Run the gate'}).click();
  await page.getByRole('link', {name: 'loops', exact: true}).click();
  await page.locator('[aria-current]', {hasText: 'loops'}).waitFor();
  release();
  await page.locator('.verdict', {hasText: 'Fail'}).waitFor();
  assert.equal(await page.getByLabel('Rules, as JSON').inputValue(), rules);
});

test('different parameters are pointed out, and a missing table is run', async (scene) => {
  const {page, open, runJob} = scene;
  const base = await runJob({type: 'remark_count', pass_name: 'inline'}, build('base'));
  await open(`/compare?base=${base.id}&head=${await post(scene, build('pr'), 'remark_count,loops')}`);
  await page.getByText('The base has remark_count.pass_name=inline').waitFor();
  await page.getByRole('button', {name: 'Run what is missing'}).click();
  await page.getByRole('region', {name: 'Loops that were lost'}).getByText('1 → 0').first().waitFor();
});
