// A job's source files, the hottest first, and the way into each.
import {el, emptyState, fill, loadingState, notice} from '../dom.js';
import {formatCount, formatNumber} from '../format.js';
import {hasRows, joinButton} from '../jobs/joining.js';
import {href, remember} from '../router.js';
import {SOURCE_TYPES, loadFiles} from './data.js';
import {STATES, showFile} from './file.js';

/** @typedef {import('./data.js').SourceFile} SourceFile */
/** @typedef {[key: 'hotness' | 'remarks' | 'loops', title: string]} Count */

/** @type {Count[]} */
const COUNTS = [['hotness', 'Hotness'], ['remarks', 'Remarks'], ['loops', 'Loops']];
const TYPES = ['remarks', 'loops'];
const FILES_SHOWN = 500;

/**
 * @param {string} path
 * @param {SourceFile} file
 * @param {SourceFile} hottest
 * @param {Count[]} counts
 */
function fileRow(path, file, hottest, counts) {
  const bar = el('div', {class: 'share'});
  bar.style.width = `${100 * (hottest.hotness ? (file.hotness ?? 0) / hottest.hotness : file.remarks / (hottest.remarks || 1))}%`;
  return el('tr', {},
    el('td', {class: 'source-name'}, el('a', {class: 'mono', href: href(path, file.address)}, file.name),
      file.origin && el('small', {}, ` from ${file.origin}`), ' ',
      file.state !== 'found' && el('span', {class: file.state === 'missing' ? 'badge' : 'badge warn'}, STATES[file.state][0])),
    counts.map(([key]) => el('td', {class: 'number'}, file[key] !== null && formatNumber(file[key] ?? 0))),
    el('td', {class: 'shares'}, bar));
}

/**
 * @param {import('../router.js').Route} route
 * @param {SourceFile[]} files
 */
function fileList({path, query}, files) {
  const list = el('div');
  const search = el('input', {type: 'search', placeholder: 'Find a file', 'aria-label': 'Find a file', value: query.get('find')});
  const only = el('input', {type: 'checkbox', checked: query.has('found')});
  const hasHotness = files[0].hotness !== null;
  const counts = COUNTS.filter(([key]) => files.some((file) => file[key]));
  function draw() {
    const kept = files.filter((file) => (
      file.name.toLowerCase().includes(search.value.toLowerCase()) && (!only.checked || file.state === 'found')));
    fill(list, kept.length === 0 ? emptyState('No file matches') : el('div', {class: 'scroll'}, el('table', {class: 'data source-files'},
      el('thead', {}, el('tr', {}, el('th', {}, 'File'),
        counts.map(([, title]) => el('th', {class: 'number'}, title)), el('td', {class: 'shares'}))),
      el('tbody', {}, kept.slice(0, FILES_SHOWN).map((file) => fileRow(path, file, files[0], counts))))),
    kept.length > FILES_SHOWN && el('p', {class: 'muted'}, `These are the first ${FILES_SHOWN} of ${formatNumber(kept.length)}; search for the others.`));
  }
  draw();
  const found = files.filter((file) => file.state === 'found').length;
  return [el('div', {class: 'toolbar', oninput: () => {
    remember(path, {find: search.value || null, found: only.checked ? 1 : null});
    draw();
  }}, search, found > 0 && found < files.length && el('label', {}, only, ' Only with source'), el('span', {class: 'grow'}),
  el('span', {class: 'muted'}, `${formatCount(files.length, 'file')}, ${formatNumber(found)} with source. `,
    hasHotness ? 'The hottest come first.' : 'There is no profile, so the most remarks come first.')), list];
}

/**
 * The file that a table's row means, by the row's spelling of its path, and its module if that
 * tells namesakes apart. A doubt gives none.
 * @param {SourceFile[]} files
 * @param {URLSearchParams} query
 */
function fileNamed(files, query) {
  const [name, module] = [query.get('named') ?? '', query.get('module')];
  /** @type {((mention: import('./data.js').Row) => boolean)[]} */
  const tests = [(mention) => mention.file === name && mention.module === module, (mention) => mention.file === name,
    (mention) => name.endsWith(`/${mention.file}`) || mention.file.endsWith(`/${name}`)];
  const found = tests.map((test) => files.filter((file) => file.mentions.some(test))).find(({length}) => length > 0);
  return found?.length === 1 ? found[0] : undefined;
}

/** @type {import('../jobs/job.js').JobView} */
export async function showSources(root, route, signal, job) {
  const runButton = () => joinButton('Run remarks and loops', [{id: job.id, types: TYPES}], signal);
  if (!SOURCE_TYPES.some((type) => hasRows(job.results[type]))) {
    const cause = TYPES.map((type) => job.results[type]?.error).find(Boolean);
    fill(root, emptyState('This job has no remarks to show', cause ? cause.message
      : ['If its inputs have optimization remarks, they need not be sent again.', el('br'), el('br'), runButton()]));
    return;
  }
  fill(root, loadingState('Finding the sources…'));
  const {files, refusal} = await loadFiles(job, signal);
  const address = ['path', 'file', 'from'];
  const file = route.query.has('named') ? fileNamed(files, route.query)
    : files.find((each) => address.every((key) => (each.address[key] ?? null) === route.query.get(key)));
  const lacking = TYPES.some((type) => job.results[type]) && TYPES.find((type) => !job.results[type]);
  const body = el('div', {class: 'stack'}, loadingState());
  fill(root, refusal && notice('warn', 'The sources cannot be shown: ', refusal),
    lacking && notice('info', el('div', {class: 'toolbar'}, el('span', {class: 'grow'}, lacking === 'loops'
      ? 'This job has no verdicts or advice on loops.' : 'This job has verdicts on loops, but not the other remarks.'), runButton())),
    !file && [...address, 'named'].some((key) => route.query.has(key)) && notice('warn', 'No remark of this job names that file, or several files have that name.'), body);
  if (file) await showFile(body, route, signal, job, file, files);
  else if (files.length > 0) fill(body, fileList(route, files));
  else fill(body, emptyState('No remark names a source file', 'Compile with ', el('code', {}, '-gline-tables-only'), '.'));
}
