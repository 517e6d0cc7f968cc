// A job's source files, the hottest first, and the way into each.
import {requestJson, withQuery} from '../api.js';
import {el, emptyState, errorState, fill, loadingState, notice} from '../dom.js';
import {formatCount, formatNumber} from '../format.js';
import {href, navigate, remember} from '../router.js';
import {hasResult, loadFiles} from './data.js';
import {STATES, showFile} from './file.js';

/** @typedef {import('./data.js').SourceFile} SourceFile */
/** @typedef {[key: 'hotness' | 'remarks' | 'loops', title: string]} Count */

/** @type {Count[]} */
const COUNTS = [['hotness', 'Hotness'], ['remarks', 'Remarks'], ['loops', 'Loops']];
const TYPES = ['remarks', 'loops'];
const FILES_SHOWN = 500;

/**
 * The new job gets no labels, so that it cannot become a baseline in this one's place.
 * @param {import('../api.js').Job} job
 */
function runButton(job) {
  const button = el('button', {class: 'primary', onclick: async () => {
    button.disabled = true;
    try {
      const made = await requestJson(withQuery('v1/jobs', {type: TYPES.join(), input: job.id}), {method: 'POST'});
      navigate(`/jobs/${made.id}/sources`);
    } catch (error) {
      button.disabled = false;
      button.after(errorState(error));
    }
  }}, 'Run remarks and loops');
  return button;
}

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

/** @type {import('../jobs/job.js').JobView} */
export async function showSources(root, route, signal, job) {
  if (!TYPES.some((type) => hasResult(job, type))) {
    const cause = TYPES.map((type) => job.results[type]?.error).find(Boolean);
    fill(root, emptyState('This job has no remarks to show', cause ? cause.message
      : ['If its inputs have optimization remarks, they need not be sent again.', el('br'), el('br'), runButton(job)]));
    return;
  }
  fill(root, loadingState('Finding the sources…'));
  const {files, refusal} = await loadFiles(job, signal);
  const address = ['path', 'file', 'from'];
  const file = files.find((each) => address.every((key) => (each.address[key] ?? null) === route.query.get(key)));
  const lacking = TYPES.find((type) => !job.results[type]);
  const body = el('div', {class: 'stack'}, loadingState());
  fill(root, refusal && notice('warn', 'The sources cannot be shown: ', refusal),
    lacking && notice('info', el('div', {class: 'toolbar'}, el('span', {class: 'grow'}, lacking === 'loops'
      ? 'This job has no verdicts or advice on loops.' : 'This job has verdicts on loops, but not the other remarks.'), runButton(job))),
    !file && address.some((key) => route.query.has(key)) && notice('warn', 'No remark of this job names that file.'), body);
  if (file) await showFile(body, route, signal, job, file, files);
  else if (files.length > 0) fill(body, fileList(route, files));
  else fill(body, emptyState('No remark names a source file', 'Compile with ', el('code', {}, '-gline-tables-only'), '.'));
}
