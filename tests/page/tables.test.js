// A result as a table.
import assert from 'node:assert/strict';
import {execSync} from 'node:child_process';
import {readFileSync, writeFileSync} from 'node:fs';
import {eventually, test} from './harness.js';
import {cells, MARKUP, shown} from './table_reading.js';

const PASSES = ['licm', 'inline', 'gvn'];
const REMARKS = Array.from({length: 120}, (_, index) => `--- !Passed
Pass: ${PASSES[index % 4 % 3]}
Name: Done
DebugLoc: { File: '${MARKUP}.c', Line: ${index + 1}, Column: 1 }
Function: '${index === 1 ? MARKUP : '_ZN1n5twiceIlEET_S1_'}'
Hotness: ${18446744073709551615n - BigInt(index)}
...
`).join('');

/** @type {(from: number, to: number) => string[]} */
const lines = (from, to) => Array.from({length: Math.abs(to - from) + 1}, (_, step) => String(from + step * Math.sign(to - from)));

/** @type {(scene: import('./harness.js').Scene, query?: string) => Promise<void>} */
async function openRemarks({open, runJob}, query = '') {
  const job = await runJob({type: 'remarks', filename: 'a.opt.yaml'}, REMARKS);
  await open(`/jobs/${job.id}/remarks${query}`);
}

/** @type {(page: import('playwright-core').Page, name: string) => Promise<void>} */
const press = (page, name) => shown(page).getByRole('button', {name, exact: true}).click();

/** @type {(page: import('playwright-core').Page, column: string, operator: string, value: string) => Promise<void>} */
async function filter(page, column, operator, value) {
  await page.getByLabel('Column to filter').selectOption(column);
  await page.getByLabel('Test', {exact: true}).selectOption(operator);
  await page.getByLabel('Value', {exact: true}).fill(value);
  await page.keyboard.press('Enter');
}

test('names are demangled text and integers are exact', async (scene) => {
  const {page} = scene;
  await openRemarks(scene, '?limit=2');
  await eventually(() => cells(page, 'function'), ['long n::twice<long>(long)', MARKUP]);
  assert.deepEqual(await cells(page, 'file'), [`${MARKUP}.c`, `${MARKUP}.c`]);
  assert.deepEqual(await cells(page, 'hotness'), ['18,446,744,073,709,551,615', '18,446,744,073,709,551,614']);
  await press(page, 'Open row 2');
  await page.getByRole('dialog').getByText(MARKUP, {exact: true}).waitFor();
  assert.equal(await page.locator('main img').count(), 0);
  await page.getByLabel('Only this hotness').click();
  await eventually(() => cells(page, 'line'), ['2']);
});

test('long template arguments are folded until the row is opened', async ({page, open, runJob}) => {
  const remark = '--- !Passed\nPass: p\nName: n\nFunction: _ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE5clearEv\n...\n';
  await open(`/jobs/${(await runJob({type: 'remarks', filename: 'a.opt.yaml'}, remark)).id}/remarks`);
  await eventually(() => cells(page, 'function'), ['std::__cxx11::basic_string<…>::clear()']);
  await press(page, 'Open row 1');
  await page.getByRole('dialog').getByText('<char, std::char_traits<char>, std::allocator<char>').waitFor();
});

test('sorting and paging work by keyboard and survive a reload', async (scene) => {
  const {page} = scene;
  await openRemarks(scene);
  await shown(page).getByRole('button', {name: 'line', exact: true}).press('Enter');
  await page.locator('[aria-sort=ascending]').waitFor();
  await page.keyboard.press('Enter');
  await eventually(() => cells(page, 'line'), lines(120, 71));
  await press(page, 'Next');
  await eventually(() => cells(page, 'line'), lines(70, 21));
  await page.reload();
  await page.getByText('51–100 of 120 rows').waitFor();
  await press(page, 'Last');
  await eventually(() => cells(page, 'line'), lines(20, 1));
});

test('filters and rollups narrow the rows', async (scene) => {
  const {page} = scene;
  await openRemarks(scene);
  await filter(page, 'function', 'contains', 'twice<long>');
  await filter(page, 'line', 'le', '8');
  await eventually(() => cells(page, 'line'), ['1', ...lines(3, 8)]);
  await press(page, 'Roll up');
  await shown(page).getByRole('checkbox', {name: 'pass'}).check();
  await eventually(() => cells(page, 'rows'), ['4', '2', '1']);
  assert.deepEqual(await cells(page, 'pass'), ['licm', 'gvn', 'inline']);
  await press(page, 'Open row 2');
  await page.getByRole('button', {name: 'Show its rows'}).click();
  await eventually(() => cells(page, 'line'), ['3', '7']);
  await page.goBack();
  await eventually(() => cells(page, 'pass'), ['licm', 'gvn', 'inline']);
  await filter(page, 'rows', 'ge', '2');
  await eventually(() => cells(page, 'rows'), ['4', '2']);
  await page.getByRole('button', {name: 'Remove: Rolled up by pass'}).click();
  await eventually(() => cells(page, 'line'), ['1', ...lines(3, 8)]);
  await filter(page, 'file', 'contains', 'absent');
  await press(page, 'Clear the filters');
  await page.getByText('1–50 of 120 rows').waitFor();
});

test('downloads and the curl line give every row of the view', async (scene) => {
  const {page} = scene;
  await openRemarks(scene, '?sort=-line&limit=25&columns=pass,function,line');
  await filter(page, 'function', 'ne', `it's $(x) & "y" [1] {2}`);
  await filter(page, 'line', 'gt', '60');
  await page.getByText('1–25 of 60 rows').waitFor();
  await press(page, 'Columns');
  await shown(page).getByRole('checkbox', {name: 'pass'}).uncheck();
  await eventually(() => cells(page, 'pass'), []);
  /** @param {string} format */
  const save = async (format) => {
    const [file] = await Promise.all([page.waitForEvent('download'), shown(page).getByRole('button', {name: format}).click()]);
    return readFileSync(await file.path(), 'utf8');
  };
  const expected = lines(120, 61).map((line) => ({function: 'long n::twice<long>(long)', line: Number(line)}));
  const csv = `function,line\n${expected.map((row) => `${row.function},${row.line}\n`).join('')}`;
  assert.deepEqual(JSON.parse(await save('JSON')).rows, expected);
  assert.equal(await save('CSV'), csv);
  await press(page, 'Share');
  const command = await page.getByRole('textbox', {name: 'The same rows with curl'}).inputValue();
  assert.equal(execSync(command, {encoding: 'utf8', stdio: 'pipe'}), csv);
  assert.equal(await page.getByRole('textbox', {name: 'Link to this view'}).inputValue(), page.url());
  await page.getByLabel('Only the first rows').fill('2');
  await page.keyboard.press('Enter');
  await eventually(() => cells(page, 'line'), ['120', '119']);
  assert.deepEqual(JSON.parse(await save('JSON top 2')).rows, expected.slice(0, 2));
});

test('a bad address names its fault and can be reset', async (scene) => {
  const {page} = scene;
  scene.allowError(/status of 400/);
  await openRemarks(scene, '?sort=lien');
  await page.getByRole('alert').filter({hasText: /lien.*line/}).waitFor();
  await press(page, 'Reset the view');
  await eventually(() => cells(page, 'line'), lines(1, 50));
});

test('a partial result says so and leads to the errors', async ({page, open, runJob, folder}) => {
  writeFileSync(`${folder}/good.opt.yaml`, REMARKS);
  writeFileSync(`${folder}/bad.opt.yaml`, '--- !Passed\nPass: [\n');
  const job = await runJob({type: 'remarks', corpus_dir: folder});
  await open(`/jobs/${job.id}/remarks`);
  await page.getByText('1–50 of 120 rows').waitFor();
  await page.locator('.notice', {hasText: 'This result is partial'}).getByRole('link').click();
  await eventually(() => cells(page, 'module'), ['bad.opt.yaml']);
});

test('a result that is a file can be saved', async ({page, open, runJob, api}) => {
  const job = await runJob({type: 'remarks_yaml', filename: 'a.opt.yaml'}, REMARKS);
  await open(`/jobs/${job.id}/remarks_yaml`);
  const [file] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', {name: 'Download'}).click()]);
  assert.equal(readFileSync(await file.path(), 'utf8'), await (await api(`v1/jobs/${job.id}/results/remarks_yaml`)).text());
});
