// How few allocation sites make most of the objects, or of the bytes.
import {axis, chart, wrap} from './chart.js';
import {figure, nothing} from './figure.js';
import {restOf, sum} from './source.js';
import {count, named, percent, plural, shorten} from './words.js';

/** @import {Picture} from './figure.js' */
/** @import {Item, Row, Source} from './source.js' */

const MOST_SITES = 30;

/** @param {Row} row */
const siteName = (row) =>
  `site ${row.site} in ${named(row.function)}${row.file ? `, ${row.file}:${row.line}` : ''}`;

/** @param {Row} row */
const shortName = (row) =>
  row.file ? shorten(`${row.file.split('/').at(-1)}:${row.line}`, 22) : `site ${row.site}`;

/**
 * @param {Source} source
 * @param {'objects' | 'bytes'} unit
 */
async function drawShare(source, unit) {
  const [{rows, total_rows}, {[unit]: total}] = await Promise.all([
    source.query({sort: `-${unit}`, limit: MOST_SITES}), source.totals(unit)]);
  if (!total) return nothing();
  /** @type {Item[]} */
  const items = rows.map((row) => ({label: siteName(row), value: row[unit] ?? 0}));
  items.push(...restOf(total_rows - rows.length, 'site', total - sum(items.map((item) => item.value))));
  const running = items.map((_, i) => sum(items.slice(0, i + 1).map((item) => item.value)));
  const enough = running.findIndex((value) => value >= 0.9 * total);
  const note = `${count(total)} ${unit} from ${plural(total_rows, 'site')}.` +
    (items[enough].isRest ? '' : ` It takes ${plural(enough + 1, 'site')} to reach 90%.`) +
    (rows.length < total_rows ? ` The last bar is all but the largest ${rows.length}.` : '');
  const figures = [['site', unit, 'share', 'cumulative share'], ...items.map(({label, value}, i) =>
    [label, value, percent(value, total), percent(running[i], total)])];
  return figure({title: `Cumulative share of allocated ${unit}, by site`, note, figures}, chart((palette) => ({
    type: 'bar',
    data: {labels: items.map((item, i) => item.isRest ? 'rest' : shortName(rows[i])), datasets: [
      {type: 'line', label: 'cumulative share', data: running.map((value) => 100 * value / total),
        borderColor: palette.series[1], backgroundColor: palette.series[1], clip: false},
      {label: "the site's share", data: items.map((item) => 100 * item.value / total),
        backgroundColor: items.map((item) => item.isRest ? palette.rest : palette.series[0])},
    ]},
    options: {
      interaction: {mode: 'index', intersect: false},
      scales: {x: {...axis('sites, largest first'), grid: {display: false}},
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
