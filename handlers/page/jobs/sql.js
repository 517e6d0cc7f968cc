// A box for SQL on a job's tables, with their columns at hand.
import {catalogue, getJson, jobPath} from '../api.js';
import {el, field, fill, load} from '../dom.js';
import {navigate} from '../router.js';
import {showTable} from '../table/table.js';
import {hasRows} from './joining.js';
import {partialNotice} from './result.js';

/**
 * A click on a name puts it at the cursor.
 * @param {import('../api.js').Job} job
 * @param {string} type
 * @param {HTMLTextAreaElement} box
 * @param {AbortSignal} signal
 */
function columnList(job, type, box, signal) {
  const names = el('div', {class: 'toolbar sql-columns'});
  /** @param {string} name */
  const inserter = (name) => el('button', {type: 'button', class: 'mono', onclick() {
    box.setRangeText(/^\w+$/.test(name) && !/^(distinct|column)$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`,
      box.selectionStart, box.selectionEnd, 'end');
    box.focus();
  }}, name);
  const details = el('details', {}, el('summary', {}, el('code', {}, type)), names);
  details.addEventListener('toggle', () => load(names, signal, async () => {
    /** @type {import('../api.js').Table} */
    const {columns} = await getJson(`${jobPath(job.id)}/results/${type}.json`, {limit: 0, partial: 1}, signal);
    return columns.map(({name}) => inserter(name));
  }), {once: true});
  return details;
}

/** @type {import('./job.js').JobView} */
export async function showSql(root, route, signal, job) {
  const files = (await catalogue()).filter((analysis) => analysis.media_type).map(({name}) => name);
  const tables = job.types.filter((type) => hasRows(job.results[type]) && !files.includes(type));
  const sql = route.query.get('sql');
  const box = el('textarea', {class: 'mono', rows: 4, spellcheck: 'false', required: true,
    onkeydown: (event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && event.target.form.requestSubmit()},
  sql ?? `SELECT count(*) FROM ${tables[0] ?? 'inputs'}`);
  const form = el('form', {class: 'card stack', onsubmit(event) {
    event.preventDefault();
    navigate(route.path, {sql: box.value});
  }}, field('One SELECT', box, 'SQLite’s dialect, with median, quantile, stddev, regexp and demangle. Ctrl+Enter runs it.'),
  el('div', {}, tables.map((type) => columnList(job, type, box, signal))),
  el('div', {}, el('button', {class: 'primary'}, 'Run')));
  const partial = tables.some((type) => job.results[type].state === 'partial');
  const answer = el('div');
  fill(root, form, sql && partial && partialNotice(job.id), answer);
  if (!sql) return;
  const fixed = new URLSearchParams({job: job.id, sql, ...partial && {partial: '1'}});
  await showTable(answer, {path: 'v1/query', name: 'query', fixed, empty: 'The query gives none.'}, route, signal);
}
