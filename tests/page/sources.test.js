// The annotated source.
import assert from 'node:assert/strict';
import {mkdirSync, readFileSync, writeFileSync} from 'node:fs';
import {dirname} from 'node:path';
import {CASES, eventually, test} from './harness.js';

/**
 * @param {string} folder
 * @param {Record<string, string | Buffer>} files
 */
function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(`${folder}/${name}`), {recursive: true});
    writeFileSync(`${folder}/${name}`, content);
  }
  return folder;
}

function remark({type = 'Missed', pass = 'inline', name = 'Any', file = 'k.c', line = 1, func = 'f', text = 'text', hotness = 1}) {
  return `--- !${type}\nPass: ${pass}\nName: ${name}\nDebugLoc: { File: '${file}', Line: ${line}, Column: 1 }\n`
    + `Function: '${func}'\nHotness: ${hotness}\nArgs:\n  - String: '${text}'\n...\n`;
}

const SAME_NAME = Object.fromEntries(['a', 'b'].map((side) => (
  [`${side}/util.opt.yaml`, readFileSync(`${CASES}/same-name/base/${side}/util.opt.yaml`)])));

test('sources show notes beside lines and filter them', async ({page, open, runJob, folder}) => {
  const job = await runJob({type: 'remarks,loops', corpus_dir: write(folder, {
    'k.c': Array.from({length: 8000}, (_, index) => `source ${index + 1}\r\n`).join(''),
    'k.opt.yaml': remark({line: 2}).repeat(3) + remark({line: 3, type: 'Passed', pass: 'licm'})
      + remark({line: 7000, type: 'Analysis', pass: 'loop-vectorize', name: 'CantVectorizeLibcall', hotness: 900,
        text: 'loop not vectorized: call instruction cannot be vectorized'})
      + remark({line: 7000, pass: 'loop-vectorize', name: 'MissedDetails', text: 'loop not vectorized', hotness: 900})
      + remark({file: 'cold.c'}).repeat(20),
  })});
  await open(`/jobs/${job.id}/sources`);
  await eventually(() => page.locator('.source-files a').allTextContents(), ['k.c', 'cold.c']);
  await page.getByRole('link', {name: 'k.c', exact: true}).click();
  await eventually(() => page.locator('#line-2 .tally').allTextContents(), ['×3 · hotness 1']);
  assert(await page.locator('.line').count() < 500);
  await page.locator('.hottest a').first().click();
  await page.reload();
  assert.equal(await page.locator('.chosen code').textContent(), 'source 7000');
  assert.match(await page.locator('.chosen .loop').innerText(), /Loop not vectorized.*call instruction.*Try: /s);
  assert(await page.locator('.chosen').evaluate((line) => line.getBoundingClientRect().bottom < innerHeight));
  await page.getByLabel('Type').selectOption('missed');
  await page.getByLabel('Only near remarks').check();
  await eventually(() => page.locator('.noted > a').allTextContents(), ['2', '7000']);
  await page.getByLabel('Pass').selectOption('inline');
  await page.reload();
  await eventually(() => page.locator('.line > a').allTextContents(), ['1', '2', '3', '4']);
});

test('sources of one name stay apart', async ({page, open, runJob, folder}) => {
  const job = await runJob({type: 'remarks,loops', corpus_dir: write(folder, {
    ...SAME_NAME, 'a/util.c': 'in a\n'.repeat(5), 'b/util.c': 'in b\n'.repeat(5)})});
  for (const [side, other] of ['ab', 'ba']) {
    await open(`/jobs/${job.id}/sources?path=${side}/util.c&type=missed&pass=inline`);
    await eventually(() => page.locator('#line-1 code').textContent(), `in ${side}`);
    const text = await page.locator('.listing').innerText();
    assert(text.includes(`'e${side}'`) && !text.includes(`'e${other}'`), text);
  }
});

test('sources that are absent leave remarks by line', async ({page, open, runJob, folder}) => {
  const job = await runJob({type: 'remark_count', corpus_dir: write(folder, SAME_NAME)});
  await open(`/jobs/${job.id}/sources`);
  await page.getByRole('button', {name: 'Run remarks and loops'}).click();
  await eventually(async () => (await page.locator('.source-files .source-name').allTextContents()).sort(),
    ['util.c from a no source', 'util.c from b no source']);
  await page.getByRole('row', {name: 'from b'}).getByRole('link').click();
  await page.getByText('No input of the job is this file').waitFor();
  await page.getByLabel('Pass').selectOption('inline');
  assert.match(await page.locator('#line-1').innerText(), /'eb'/);
});

test('sources of a changed corpus are refused in plain sight', async ({page, open, runJob, folder, allowError}) => {
  allowError(/409/);
  const job = await runJob({type: 'remarks', corpus_dir: write(folder, {'k.c': 'old\n', 'k.opt.yaml': remark({})})});
  write(folder, {'k.c': 'new\n'});
  await open(`/jobs/${job.id}/sources`);
  await page.getByRole('link', {name: 'k.c'}).click();
  await eventually(() => page.locator('#line-1 code, #line-1 .message').allTextContents(), ['', 'text']);
  await page.getByText(/sources cannot be shown.*changed/).waitFor();
});

test('sources and their names are text', async ({page, open, runJob, folder}) => {
  const markup = '<img src=x onerror=alert(1)>&amp;#?%41';
  const job = await runJob({type: 'remarks,loops', corpus_dir: write(folder, {
    [markup]: `${markup}\n`, 'k.opt.yaml': remark({file: markup, func: markup, text: markup})})});
  await open(`/jobs/${job.id}/sources`);
  await page.getByRole('link', {name: markup}).click();
  await page.locator('.note summary').click();
  await eventually(() => page.locator('.line code, .note .message, .note p small').allTextContents(),
    [markup, markup, `Column 1 in ${markup}`]);
  assert.equal(await page.locator('main img').count(), 0);
});
