// How few allocation sites make most of the objects, or of the bytes.
import {axis, chart, wrap} from './chart.js';
import {figure, nothing} from './figure.js';
import {restOf, sum} from './source.js';
import {count, named, percent, plural, shorten} from './words.js';

/** @import {Picture} from './figure.js' */
/** @import {Item, Row, Source} from './source.js' */

const MOST_SITES = 30;

/** @param {Row} row */
const siteName = (row) => (row.file ? `${row.file}:${row.line}${row.function ? ` in ${row.function}` : ''}`
  : row.site === undefined ? 'no line' : `site ${row.site} in ${named(row.function)}`);

/** @param {Row} row */
const shortName = (row) => shorten(row.file ? `${row.file.split('/').at(-1)}:${row.line}` : siteName(row), 22);

/**
 * @param {Source} source
 * @param {'objects' | 'bytes'} unit
 */
async function drawShare(source, unit) {
  // Inlining makes several sites of one line. Without debug info there are only sites.
  const hasLines = (await source.narrowed('file:ne:').query({limit: 0})).total_rows > 0;
  const noun = hasLines ? 'line' : 'site';
  const [{rows, total_rows}, {[unit]: total}] = await Promise.all([
    source.query({...hasLines && {rollup: 'file,line'}, sort: `-${unit}`, limit: MOST_SITES}), source.totals(unit)]);
  if (!total) return nothing();
  /** @type {Item[]} */
  const items = rows.map((row) => ({label: siteName(row), value: row[unit] ?? 0}));
  items.push(...restOf(total_rows - rows.length, noun, total - sum(items.map((item) => item.value))));
  const running = items.map((_, i) => sum(items.slice(0, i + 1).map((item) => item.value)));
  const enough = running.findIndex((value) => value >= 0.9 * total);
  const note = `${count(total)} ${unit} from ${plural(total_rows, noun)}.` +
    (items[enough].isRest ? '' : ` It takes ${plural(enough + 1, noun)} to reach 90%.`) +
    (rows.length < total_rows ? ` The last bar is all but the largest ${rows.length}.` : '');
  const figures = [[noun, unit, 'share', 'cumulative share'], ...items.map(({label, value}, i) =>
    [label, value, percent(value, total), percent(running[i], total)])];
  return figure({title: `Cumulative share of allocated ${unit}, by ${noun}`, note, figures}, chart((palette) => ({
    type: 'bar',
    data: {labels: items.map((item, i) => item.isRest ? 'rest' : shortName(rows[i])), datasets: [
      {type: 'line', label: 'cumulative share', data: running.map((value) => 100 * value / total),
        borderColor: palette.series[1], backgroundColor: palette.series[1], clip: false},
      {label: `the ${noun}'s share`, data: items.map((item) => 100 * item.value / total),
        backgroundColor: items.map((item) => item.isRest ? palette.rest : palette.series[0])},
    ]},
    options: {
      interaction: {mode: 'index', intersect: false},
      scales: {x: {...axis(`${noun}s, largest first`), grid: {display: false}},
        y: {...axis(`% of ${unit}`), min: 0, max: 100}},
      plugins: {tooltip: {callbacks: {
        title: (/** @type {any[]} */ [{dataIndex}]) =>
          [...wrap(items[dataIndex].label), `${count(items[dataIndex].value)} ${unit}`],
        label: (/** @type {any} */ point) => `${point.dataset.label}: ${percent(point.raw, 100)}`,
      }}},
    },
  }), 360));
}

/**
 * @param {Source} source
 * @returns {Picture[]}
 */
export function sharePictures(source) {
  if (source.type !== 'allocation_sites') return [];
  return [{name: 'Objects', draw: () => drawShare(source, 'objects')},
    {name: 'Bytes', draw: () => drawShare(source, 'bytes')}];
}
