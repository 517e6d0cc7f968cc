// What a job read, and the few findings for its kind of input.
import {getJson, jobPath} from '../api.js';
import {el, fill, load} from '../dom.js';
import {formatCount, formatNumber} from '../format.js';
import {href} from '../router.js';
import {SOURCE_TYPES} from '../sources/data.js';
import {FINDINGS} from './findings.js';
import {hasRows, joinButton} from './joining.js';
import {filtersText, inputsText, sourceText} from './summary.js';

/** @import {Job, Table} from '../api.js' */
/** @import {Finding, Item} from './findings.js' */

const ITEMS_SHOWN = 5;
const SKIPPED_SHOWN = 3;

/**
 * @param {string} title
 * @param {import('../dom.js').Child[]} children
 */
const card = (title, ...children) => el('section', {class: 'card stack', 'aria-label': title}, el('h2', {}, title), ...children);

/**
 * A link to a line in the annotated source.
 * @param {string} id
 * @param {{file?: string | null, line?: number | null, project?: string, module?: string}} place
 * @param {string} [text]
 */
export function lineLink(id, {file, line, module}, text) {
  return file ? el('a', {class: 'mono', href: href(`/jobs/${id}/sources`, {named: file, module, line})},
    text ?? `${file.split('/').slice(-2).join('/')}${line ? `:${line}` : ''}`) : null;
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 */
function whatWasRead(job, signal) {
  const skipped = el('div');
  if (job.inputs.skipped > 0) {
    load(skipped, signal, async () => {
      /** @type {Table} */
      const {rows} = await getJson(`${jobPath(job.id)}/inputs`, {where: 'outcome:eq:skipped', limit: SKIPPED_SHOWN}, signal);
      return el('ul', {class: 'items'}, rows.map(({project, module, reason}) => (
        el('li', {}, el('div', {}, 'Skipped ', el('code', {}, [project, module].filter(Boolean).join('/')), el('small', {}, `: ${reason}`))))));
    });
  }
  return el('section', {class: 'card', 'aria-label': 'What was read'},
    el('p', {}, el('code', {}, sourceText(job)), filtersText(job) && `, with ${filtersText(job)}`, `: ${inputsText(job)}. `,
      el('a', {href: href(`/jobs/${job.id}/inputs`)}, `List the ${formatCount(job.inputs.total, 'file')}`)), skipped);
}

/**
 * @param {Job} job
 * @param {Item} item
 * @param {boolean} hasSources
 */
function itemLine(job, {figure, name, note, place}, hasSources) {
  const link = place && (hasSources ? lineLink(job.id, place) : place.file && el('code', {}, `${place.file}:${place.line}`));
  return el('li', {}, el('strong', {}, typeof figure === 'string' ? figure : formatNumber(figure)),
    el('div', {}, el('code', {class: 'subject', title: name}, name), link && [' ', link], note && el('p', {class: 'muted'}, note)));
}

/**
 * @param {Job} job
 * @param {Finding} finding
 * @param {AbortSignal} signal
 */
function findingCard(job, {title, type, shape, summary, item}, signal) {
  const body = el('div', {class: 'stack'});
  /** @param {import('../api.js').Query} query */
  const ask = (query) => getJson(`${jobPath(job.id)}/results/${type}.json`, {...query, partial: 1}, signal);
  const hasSources = SOURCE_TYPES.some((name) => hasRows(job.results[name]));
  load(body, signal, async () => {
    /** @type {Table[]} */
    const [top, totals] = await Promise.all([ask({...shape, demangle: 1, limit: ITEMS_SHOWN}), ask({rollup: ''})]);
    return [el('p', {}, summary(totals.rows[0], top.total_rows),
      job.results[type].state === 'partial' && ' What failed is missing from this.'),
    el('ul', {class: 'items'}, top.rows.map((row) => itemLine(job, item(row), hasSources))),
    el('p', {}, el('a', {href: href(`/jobs/${job.id}/${type}`, shape)}, `The table ${type}`))];
  });
  return card(title, body);
}

/** @type {import('./job.js').JobView} */
export async function showOverview(root, _route, signal, job) {
  const found = FINDINGS.filter(({type}) => hasRows(job.results[type]));
  const first = found.filter((finding) => found.find(({title}) => title === finding.title) === finding);
  const offered = FINDINGS.filter(({type, offeredWith}) => !job.results[type] && hasRows(job.results[offeredWith ?? '']));
  fill(root, whatWasRead(job, signal), el('div', {class: 'overview'}, first.map((finding) => findingCard(job, finding, signal)),
    offered.map(({title, type}) => card(title, el('p', {}, joinButton(`Run ${type}`, [{id: job.id, types: [type]}], signal))))));
}
