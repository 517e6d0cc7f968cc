// What the overview says of each table. Of findings with one title, the first that a job has is shown.
import {formatCount, formatNumber, formatSize} from '../format.js';

/**
 * @typedef {Record<string, any>} Row
 * @typedef {{figure: string | number, name: string, note?: string, place?: Row}} Item
 *
 * @typedef {object} Finding
 * @property {string} title
 * @property {string} type
 * @property {Record<string, string>} shape The view of the table whose first rows are listed.
 * @property {(totals: Row, rows: number) => string} summary From the whole table, and the view's size.
 * @property {(row: Row) => Item} item
 * @property {string} [offeredWith] A job that has this type, and lacks the finding's, is offered it.
 */

/** @param {number | bigint | null} bytes */
const size = (bytes) => formatSize(Number(bytes));

/** @type {Finding[]} */
export const FINDINGS = [
  {title: 'Hotspots', type: 'hotspots', shape: {sort: '-ops'},
    summary: () => 'The loops and calls with the largest share of the run’s operations.',
    item: (row) => ({figure: `${row.percent.toFixed(1)}%`, name: row.function, place: row,
      note: [row.kind === 'call' ? `A call of ${row.callee}.` : row.vectorized ? 'A vectorized loop.' : 'A loop that is not vectorized.',
        row.advice].filter(Boolean).join(' ')})},
  {title: 'Bytes moved', type: 'bytes_flops', shape: {where: 'bytes_moved:gt:0', sort: '-bytes_moved'},
    summary: (totals) => `${size(totals.bytes_moved)} in all, with memcpy and memset, and ${formatCount(totals.flops, 'flop')}.`,
    item: (row) => ({figure: size(row.bytes_moved), name: row.function, place: row})},
  {title: 'Allocations by line', type: 'allocation_sites', shape: {rollup: 'file,line', sort: '-bytes'},
    summary: (totals) => `${size(totals.bytes)} in ${formatCount(totals.objects, 'object')}.`,
    item: (row) => ({figure: size(row.bytes), name: row.function ?? 'Several functions', place: row,
      note: formatCount(row.objects ?? 0, 'object')})},
  {title: 'Loops that did not vectorize', type: 'loops', shape: {where: 'vectorized_copies:eq:0', sort: '-hotness,-pragma_refused,-copies'},
    summary: (totals, rows) => `${formatNumber(rows)} of ${formatCount(totals.rows, 'loop')}.`,
    item: (row) => ({figure: row.hotness === null ? `×${row.copies}` : row.hotness, name: row.function, place: row, note: row.advice ?? row.reasons})},
  {title: 'Largest functions', type: 'machine_code', shape: {sort: '-bytes'},
    summary: (totals) => `${size(totals.bytes)} of machine code in ${formatCount(totals.rows, 'function')}. ` +
      'What is in both an object and a program counts twice.',
    item: (row) => ({figure: size(row.bytes), name: row.function, place: row, note: row.module})},
  {title: 'Largest functions', type: 'function_size', shape: {where: 'instructions:ne:', sort: '-instructions'},
    summary: (totals) => `${formatCount(totals.instructions ?? 0, 'machine instruction')} in ${formatCount(totals.rows, 'function')}.`,
    item: (row) => ({figure: row.instructions, name: row.function, place: row})},
  ...['module_properties', 'properties'].map((type) => /** @type {Finding} */ ({
    title: 'Largest functions', type, shape: {sort: '-TotalInstructionCount'},
    summary: (totals) => `${formatCount(totals.TotalInstructionCount, 'IR instruction')} in ${formatCount(totals.rows, 'function')}.`,
    item: (row) => ({figure: row.TotalInstructionCount, name: row.function, note: row.module})})),
  {title: 'Largest templates', type: 'instantiations', shape: {where: 'distinct:gt:1'},
    summary: (_, rows) => `${formatCount(rows, 'template or generic', 'templates or generics')} with more than one instance, by IR instructions.`,
    item: (row) => ({figure: row.instructions, name: row.generic, note: `${formatNumber(row.copies)} copies, ${formatNumber(row.distinct)} distinct`})},
  {title: 'Languages', type: 'modules', shape: {rollup: 'language', sort: '-bytes'},
    summary: (totals) => `${size(totals.bytes)} in ${formatCount(totals.rows, 'module')}.`,
    item: (row) => ({figure: size(row.bytes), name: row.language ?? 'not known', note: formatCount(row.rows, 'module')})},
  {title: 'Duplication', type: 'duplicates', offeredWith: 'modules',
    shape: {where: 'kind:eq:function', rollup: 'fingerprint', sort: '-wasted_instructions'},
    summary: (totals) => `${formatCount(totals.wasted_instructions, 'instruction')} are in functions that repeat an earlier one.`,
    item: (row) => ({figure: row.wasted_instructions, name: row.first_function, note: `${formatNumber(row.copies)} copies`})},
];
