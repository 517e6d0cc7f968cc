// What the pictures draw, against the rows that the API gives.
import assert from 'node:assert/strict';
import {randomUUID} from 'node:crypto';
import {mkdirSync, writeFileSync} from 'node:fs';
import {eventually, test} from './harness.js';

const MARKUP = '<img src=x onerror=alert(1)>';

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const upTo = (count) => Array.from({length: count}, (_, i) => i + 1);
const rowsOf = async (api, job, type) => (await (await api(`v1/jobs/${job.id}/results/${type}`)).json()).rows;
const define = (name, size) => `define void @"${name}"() {\n${'  fence acquire\n'.repeat(size - 1)}  ret void\n}\n`;
const remark = (type, pass, rest = '') => `--- !${type}\nPass: '${pass}'\nName: N\nFunction: f\n${rest}...\n`;

/** Each chart's labels and series, as Chart.js holds them. */
const drawn = (page) => page.evaluate(() => [...document.querySelectorAll('canvas')].map((canvas) => {
  const {labels, datasets} = Chart.getChart(canvas).data;
  return {labels, series: datasets.map((dataset) => dataset.data)};
}));

async function choose(page, name, title) {
  await page.locator('.picture-switch').getByRole('button', {name}).click();
  await page.getByRole('heading', {name: title}).waitFor();
}

/** Two projects. The second repeats one function of the first, and has 70 of its own. */
function writeCorpus(folder) {
  const modules = {'one/a': define(MARKUP, 500) + define('f', 100), 'one/b': define('g', 200),
    [`${MARKUP}/c`]: define('f', 100) + upTo(70).map((size) => define(`h${size}`, size)).join('')};
  for (const [path, text] of Object.entries(modules)) {
    mkdirSync(`${folder}/${path.split('/')[0]}`, {recursive: true});
    writeFileSync(`${folder}/${path}.ll`, text);
  }
}

test('treemap areas are sizes and add up', async ({page, open, runJob, api, folder}) => {
  writeCorpus(folder);
  const job = await runJob({type: 'module_properties', corpus_dir: folder});
  const rows = await rowsOf(api, job, 'module_properties');
  const size = (keep) => sum(rows.filter(keep).map((row) => row.TotalInstructionCount));
  async function assertAreas(title, sizes) {
    await page.getByRole('heading', {name: title}).waitFor();
    const shares = await page.locator('.treemap > .tile').evaluateAll((tiles) => tiles.map(
      ({style}) => parseFloat(style.width) * parseFloat(style.height) / 1e4));
    assert.deepEqual(shares.map((share) => Math.round(share * sum(sizes))), sizes);
  }
  await open(`/jobs/${job.id}/module_properties`);
  await assertAreas('Size by project and module', [MARKUP, 'one'].map((name) => size((row) => row.project === name)));
  await page.locator('.treemap').getByRole('button', {name: MARKUP}).click();
  await page.waitForURL(/where=project/);
  await page.reload();
  await assertAreas('Size by function in', [100, ...upTo(70).slice(11).reverse()]);
  assert.match(await page.locator('.treemap-rest').textContent(), /^11 other functions: 66 instructions/);
  await page.getByText(`of ${rows.filter((row) => row.project === MARKUP).length} rows`).waitFor();
  await page.getByRole('button', {name: 'Back to the projects'}).click();
  await page.getByRole('heading', {name: 'Size by project and module'}).waitFor();
  assert.equal(await page.locator('main img').count(), 0);

  await choose(page, 'Histogram', 'Rows by BasicBlockCount');
  await page.locator('.picture').getByLabel('Column').selectOption('TotalInstructionCount');
  await page.reload();
  const edges = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000];
  await eventually(async () => (await drawn(page))[0].series, [edges.slice(1).map((edge, i) => rows.filter(
    (row) => row.TotalInstructionCount >= edges[i] && row.TotalInstructionCount < edge).length)]);
});

test('heat map, opcodes and scatter match their tables', async ({page, open, runJob, api, folder}) => {
  writeCorpus(folder);
  writeFileSync(`${folder}/one/d.ll`, 'define double @k(ptr %p) {\n  %a = load double, ptr %p\n' +
    '  %b = fadd double %a, %a\n  ret double %b\n}\n');
  const job = await runJob({type: 'duplicates,instruction_distribution,static_counts', corpus_dir: folder});
  const wasted = (await rowsOf(api, job, 'duplicates')).filter((row) => row.wasted_instructions);
  await open(`/jobs/${job.id}/duplicates`);
  await eventually(() => page.locator('.heat-map td[title]').evaluateAll((cells) => cells.map((cell) => cell.title)),
    wasted.map((row) => `${row.project} repeats ${row.first_project}: 100 instructions (100.0%)`));
  assert.equal(await page.locator('main img').count(), 0);

  const rows = await rowsOf(api, job, 'instruction_distribution');
  const labels = ['Fence', 'Ret', 'FAdd', 'Load'];
  await open(`/jobs/${job.id}/instruction_distribution`);
  await eventually(() => drawn(page), [{labels, series: [labels.map((name) => sum(rows.map((row) => row[name])))]}]);

  await open(`/jobs/${job.id}/static_counts`);
  await page.getByRole('img', {name: /Bytes against flops.* 8 bytes and 1 flops in 75 functions/}).waitFor();
  const [points] = (await drawn(page))[0].series;
  assert.equal(points.length, rows.length);
  assert.deepEqual(points.filter((point) => point.x >= 0).map(({name, x, y}) => [name, x, y]), [['k', 0, Math.log10(8)]]);
});

test('bars keep the rest, follow the filter and follow the theme', async ({page, open, runJob}) => {
  const text = upTo(20).map((n) => remark('Missed', `p${n}`).repeat(n)).join('') + remark('Passed', MARKUP).repeat(30);
  const job = await runJob({type: 'remarks,remark_passes'}, text);
  const largest = upTo(20).slice(6).reverse();
  const labels = [MARKUP, ...largest.map((n) => `p${n}`), '6 other passes'];
  await open(`/jobs/${job.id}/remark_passes`);
  await eventually(() => drawn(page), [{labels, series: [[30, ...largest, 21]]}]);
  await open(`/jobs/${job.id}/remarks`);
  await eventually(() => drawn(page), [{labels, series: [[30, ...Array(15).fill(0)], [0, ...largest, 21]]}]);
  await page.getByText('Figures', {exact: true}).click();
  await page.locator('.picture-figures').getByText(MARKUP).waitFor();

  const colour = () => page.evaluate(() => Chart.getChart(document.querySelector('canvas')).data.datasets[0].backgroundColor);
  const light = await colour();
  await page.emulateMedia({colorScheme: 'dark'});
  await eventually(async () => await colour() === light, false);

  await open(`/jobs/${job.id}/remarks?where=pass:eq:p3`);
  await eventually(() => drawn(page), [{labels: ['p3'], series: [[3]]}]);
  await open(`/jobs/${job.id}/remarks?where=pass:eq:none`);
  await page.getByText('There is nothing to draw').waitFor();
});

test('trend lines follow the chosen label and columns', async ({page, open, runJob}) => {
  const project = `${MARKUP} ${randomUUID()}`;
  const post = (size, label) => runJob({type: 'remark_keys', 'label.project': label},
    remark('Analysis', 'p', `Args:\n  - A: '${size}'\n  - B: '${-size}'\n`));
  const jobs = [await post(5, project), await post(7, project), await post(9, 'another'), await post(6, project)];
  const series = async () => (await drawn(page)).map((line) => line.series[0]);
  await open('/trends?type=remark_keys&label.project=nobody');
  await page.getByText('No job has this result').waitFor();
  await page.getByLabel('Label project').selectOption(project);
  await page.getByRole('button', {name: 'Show', exact: true}).click();
  await eventually(series, [[5, 7, 6], [-5, -7, -6]]);
  await page.getByRole('group', {name: 'Columns to draw'}).getByLabel('B', {exact: true}).uncheck();
  await page.reload();
  await eventually(series, [[5, 7, 6]]);
  await page.getByRole('img', {name: 'Latest: 6; +1 (+20.0%) over 3 jobs'}).click();
  await page.waitForURL((url) => url.hash.includes(jobs[1].id));
});

test('the share of sites runs up to the whole', async ({page, open, runJob, api}) => {
  const counts = [40, ...upTo(40).flatMap((objects) => [objects, 8])].join('\n');
  const job = await runJob({type: 'allocation_sites'}, `${counts}\n`);
  const rows = await rowsOf(api, job, 'allocation_sites');
  const rounded = (numbers) => numbers.map((number) => number.toFixed(3));
  await open(`/jobs/${job.id}/allocation_sites`);
  await page.getByRole('img', {name: '820 objects from 40 sites'}).waitFor();
  const [running, shares] = (await drawn(page))[0].series;
  assert.deepEqual(rounded(running), rounded([...rows.slice(0, 30).map((row) => row.cumulative_percent), 100]));
  assert.deepEqual(rounded(shares.slice(30)), rounded([sum(rows.slice(30).map((row) => row.percent))]));
});

test('a trend shows its gaps, and a filter tests the totals', async ({page, open, runJob}) => {
  const project = randomUUID();
  const labels = (version) => ({'label.project': project, 'label.version': version});
  const size = (number) => remark('Analysis', 'p', `Args:\n  - A: '${number}'\n`);
  await runJob({type: 'remark_keys', ...labels('v1')}, size(4).repeat(2));
  await runJob({type: 'remark_keys', ...labels('v2')}, `${size(1)}--- !Passed\nPass: [`);
  await runJob({type: 'remark_count', ...labels('v3')}, size(6));
  await open(`/trends?type=remark_keys&label.project=${project}&plot=A`);
  await eventually(() => drawn(page), [{labels: ['v1', 'v2', 'v3'], series: [[8, null, null]]}]);
  await page.getByRole('button', {name: 'Run it now'}).click();
  await eventually(() => drawn(page), [{labels: ['v1', 'v2', 'v3'], series: [[8, null, 6]]}]);
  await page.getByLabel('Column to filter').selectOption('A');
  await page.getByLabel('Value').fill('7e0');
  await page.keyboard.press('Enter');
  await eventually(async () => (await drawn(page))[0].series, [[8]]);
});
