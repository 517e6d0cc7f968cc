// One result of a job: a table, a file, or the table of errors.
import {catalogue, curlLine, jobPath, withQuery} from '../api.js';
import {el, errorState, fill, notice} from '../dom.js';
import {showPictures} from '../pictures.js';
import {href} from '../router.js';
import {SOURCE_TYPES} from '../sources/data.js';
import {hasRows} from './joining.js';
import {lineLink} from './overview.js';
import {rowConditions} from '../table/shape.js';
import {copyable, downloadButton} from '../table/controls.js';
import {showTable} from '../table/table.js';

/** @typedef {import('../api.js').Job} Job */

/** @type {Record<string, string>} */
const EXTENSIONS = {'text/plain': '.txt', 'application/yaml': '.yaml'};

// Their rows say little until they are drawn.
const PICTURE_FIRST = ['call_stacks', 'allocation_stacks', 'cache_misses'];

// The table of errors belongs to no analysis, so the catalogue does not describe it.
const ERROR_COLUMNS = Object.entries({project: 'project', module: 'module', function: 'function', message: 'sentence'})
  .map(([name, meaning]) => ({name, type: 'text', meaning}));

/**
 * @param {import('../api.js').Analysis} analysis
 * @param {string} url
 */
function fileCard({name, media_type: mediaType}, url) {
  const filename = name + (EXTENSIONS[mediaType?.split(';')[0] ?? ''] ?? '');
  const trouble = el('div');
  return el('div', {class: 'card stack'},
    el('div', {class: 'toolbar'}, el('h2', {class: 'grow'}, 'This result is a file'),
      downloadButton('Download', () => url, filename, trouble)),
    trouble, copyable('The same file with curl', curlLine(url, '-o', filename)));
}

/**
 * Gives what redraws the pictures when the filters change. The rows never wait for it.
 * @param {HTMLElement} container
 * @param {Job} job
 * @param {string} type
 * @param {AbortSignal} signal
 * @returns {import('../table/table.js').Source['onShown']}
 */
function picturesFollower(container, job, type, signal) {
  let drawn = '';
  let latest = new AbortController();
  return ({shape, stored: columns, change}) => {
    const where = rowConditions(shape);
    const {demangle} = shape;
    const subject = JSON.stringify([where, demangle]);
    if (drawn === subject) return;
    drawn = subject;
    latest.abort();
    latest = new AbortController();
    const wanted = AbortSignal.any([signal, latest.signal]);
    showPictures(container, {job, type, columns, where, demangle, filter: (chosen) => change({where: chosen}, true)}, wanted).catch((error) => {
      if (!wanted.aborted) fill(container, errorState(error, 'The pictures cannot be drawn'));
    });
  };
}

/** @param {string} id Of the job that has the errors. */
export function partialNotice(id) {
  return notice('warn', el('strong', {}, 'This result is partial. '),
    'What failed is missing from it, and from its totals and downloads. ',
    el('a', {href: href(`/jobs/${id}/errors`)}, 'See what failed'));
}

/** @type {import('./job.js').JobView} */
export async function showResult(root, route, signal, job) {
  const {type} = route.params;
  if (type === 'errors' || type === 'inputs') {
    const source = {path: `${jobPath(job.id)}/${type}`, name: type, described: ERROR_COLUMNS, empty: 'No input failed.'};
    return showTable(root, source, route, signal);
  }
  const analysis = (await catalogue()).find(({name}) => name === type);
  const path = `${jobPath(job.id)}/results/${type}`;
  const partial = job.results[type]?.state === 'partial';
  const fixed = new URLSearchParams(partial ? {partial: '1'} : {});
  const [pictures, body] = [el('div'), el('div')];
  fill(root, analysis && el('p', {class: 'muted'}, analysis.help.replace(/\.?$/, '.')), partial && partialNotice(job.results[type].job ?? job.id),
    PICTURE_FIRST.includes(type) ? [pictures, body] : [body, pictures]);
  if (analysis?.media_type) return fill(body, fileCard(analysis, withQuery(path, fixed)));
  const hasSources = SOURCE_TYPES.some((name) => hasRows(job.results[name]));
  /** @type {import('../table/table.js').Source['cell']} */
  const cell = (column, row) => (hasSources && column === 'line' && row.file && row.line
    ? el('td', {class: 'number'}, lineLink(job.id, row, String(row.line))) : null);
  const onShown = picturesFollower(pictures, job, type, signal);
  return showTable(body, {path, name: type, fixed, described: analysis?.columns, onShown, cell}, route, signal);
}
