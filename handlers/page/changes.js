// What changed between two builds, in words: the functions that grew, and the loops that were lost.
import {getJson} from './api.js';
import {el, load} from './dom.js';
import {formatCount, formatNumber} from './format.js';
import {hasRows} from './jobs/joining.js';
import {lineLink} from './jobs/overview.js';
import {href} from './router.js';

/** @import {Job, Table} from './api.js' */
/** @typedef {{title: string, type: string, column: string, unit: string, isLoss?: boolean}} Change */

const ITEMS_SHOWN = 8;

/** @type {Change[]} Of those with one title, the first that both jobs have is shown. */
const CHANGES = [
  {title: 'Functions that grew', type: 'machine_code', column: 'bytes', unit: 'bytes of machine code'},
  {title: 'Functions that grew', type: 'function_size', column: 'instructions', unit: 'machine instructions'},
  {title: 'Functions that grew', type: 'module_properties', column: 'TotalInstructionCount', unit: 'IR instructions'},
  {title: 'Functions that grew', type: 'properties', column: 'TotalInstructionCount', unit: 'IR instructions'},
  {title: 'Functions that do more work', type: 'bytes_flops', column: 'ops', unit: 'operations'},
  {title: 'Loops that were lost', type: 'loops', column: 'vectorized_copies', unit: 'vectorized copies', isLoss: true},
];

/**
 * @param {Record<string, any>} row
 * @param {string} column
 * @param {Job} head
 */
function changeLine(row, column, head) {
  const [before, after] = ['base', 'head'].map((side) => row[`${column}_${side}`]).map((value) => (value === null ? 'none' : formatNumber(value)));
  const place = {file: row.file, line: row.line_head ?? row.line, module: row.module};
  const hasSources = hasRows(head.results.loops) || hasRows(head.results.remarks);
  return el('li', {}, el('strong', {}, `${before} → ${after}`),
    el('div', {}, el('code', {class: 'subject', title: row.function}, row.function), ' ', hasSources && lineLink(head.id, place),
      row.reasons_head && el('p', {class: 'muted'}, row.reasons_head)));
}

/**
 * @param {Change} change
 * @param {Job} base
 * @param {Job} head
 * @param {AbortSignal} signal
 */
function changeCard({title, type, column, unit, isLoss}, base, head, signal) {
  const body = el('div', {class: 'stack'});
  const view = {base: base.id, head: head.id, where: ['change:eq:changed', `${column}_delta:${isLoss ? 'lt' : 'gt'}:0`],
    sort: `${isLoss ? '' : '-'}${column}_delta`};
  load(body, signal, async () => {
    /** @type {Table} */
    const {rows, total_rows: total} = await getJson(`v1/compare/${type}.json`, {...view, demangle: 1, partial: 1, limit: ITEMS_SHOWN}, signal);
    return [el('p', {}, total ? `${formatCount(total, isLoss ? 'loop' : 'function')}, by ${unit}.` : `None, by ${unit}.`,
      ' Added and removed ones are in the table below.'),
    el('ul', {class: 'items'}, rows.map((row) => changeLine(row, column, head))),
    total > rows.length && el('p', {}, el('a', {href: href('/compare', {...view, type})}, 'All of them'))];
  });
  return el('section', {class: 'card stack', 'aria-label': title}, el('h2', {}, title), body);
}

/**
 * @param {Job} base
 * @param {Job} head
 * @param {AbortSignal} signal
 */
export function changeCards(base, head, signal) {
  const shared = CHANGES.filter(({type}) => hasRows(base.results[type]) && hasRows(head.results[type]));
  return el('div', {class: 'overview'}, shared.filter((change) => shared.find(({title}) => title === change.title) === change)
    .map((change) => changeCard(change, base, head, signal)));
}
