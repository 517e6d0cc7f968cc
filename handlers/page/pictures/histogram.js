// The spread of any numeric column. The daemon groups the numbers by their leading digits, and the
// bins' edges have no more digits than that, so every count is exact.
import {isAmount} from '../api.js';
import {el, select} from '../dom.js';
import {currentQuery, keep} from '../router.js';
import {axis, chart, countAxis} from './chart.js';
import {drawInto, figure, shareFigures} from './figure.js';
import {sum, sumsBy} from './source.js';
import {compact, count, percent, plural} from './words.js';

/** @import {Picture} from './figure.js' */
/** @import {Column, Source} from './source.js' */

const DIGITS = 2;
const MOST_SINGLE_VALUES = 40;

/**
 * The edges 1, 2, 5, 10, 20… have the ranks 0, 1, 2, 3, 4…
 * @param {number} rank
 */
const edge = (rank) => Number(`${[1, 2, 5][(rank % 3 + 3) % 3]}e${Math.floor(rank / 3)}`);

/** @param {number} size Above 0. */
function rankOf(size) {
  const [lead, power] = size.toExponential().split('e').map(Number);
  return 3 * power + (lead < 2 ? 0 : lead < 5 ? 1 : 2);
}

/**
 * @param {number} first
 * @param {number} last
 */
const range = (first, last) => Array.from({length: last - first + 1}, (_, i) => first + i);

/**
 * The bins on one side of zero, from the smallest size up.
 * @param {[number, number][]} groups Each is a value and its number of rows.
 * @param {1 | -1} sign
 * @param {boolean} isWhole
 */
function widening(groups, sign, isWhole) {
  const sums = sumsBy(groups.filter(([value]) => value * sign > 0),
    ([value]) => rankOf(value * sign), ([, rows]) => rows);
  if (sums.size === 0) return [];
  return range(Math.min(...sums.keys()), Math.max(...sums.keys())).map((rank) => {
    const [near, far] = [edge(rank) * sign, edge(rank + 1) * sign];
    const end = isWhole ? count(far - sign) : `${sign > 0 ? 'under' : 'over'} ${count(far)}`;
    const isSingle = isWhole && rank === 0;
    return {label: isSingle ? count(near) : `${count(near)} to ${end}`,
      tick: isSingle ? count(near) : `${compact(near)}–${compact(far)}`, value: sums.get(rank) ?? 0};
  });
}

/**
 * @param {[number, number][]} groups
 * @param {boolean} isWhole
 */
function binsOf(groups, isWhole) {
  const rows = new Map(groups);
  /** @param {number} value */
  const single = (value) => ({label: count(value), tick: count(value), value: rows.get(value) ?? 0});
  const [low, high] = [Math.min(...rows.keys()), Math.max(...rows.keys())];
  if (isWhole && Math.max(-low, high) < 10 ** DIGITS && high - low < MOST_SINGLE_VALUES) {
    return {bins: range(low, high).map(single), widens: false};
  }
  const zero = rows.has(0) ? [single(0)] : [];
  return {widens: true,
    bins: [...widening(groups, -1, isWhole).reverse(), ...zero, ...widening(groups, 1, isWhole)]};
}

/**
 * @param {Source} source
 * @param {Column[]} columns
 */
async function firstFilled(source, columns) {
  const [totals] = (await source.query({rollup: '', limit: 1})).rows;
  return columns.find(({name}) => totals[name]) ?? columns[0];
}

/**
 * @param {Source} source
 * @param {Column[]} columns
 * @param {HTMLElement} stage
 * @returns {Promise<HTMLElement>}
 */
async function drawHistogram(source, columns, stage) {
  const {name, type} = columns.find((column) => column.name === currentQuery().get('of')) ?? await firstFilled(source, columns);
  const choice = select(columns.map((column) => column.name), name);
  choice.addEventListener('change', () => {
    keep({of: choice.value});
    drawInto(stage, () => drawHistogram(source, columns, stage), source.signal);
  });
  const groups = await source.groups([name], 'rows', {digits: DIGITS});
  const valued = groups.filter((row) => row[name] !== null);
  const total = sum(valued.map((row) => row.rows));
  const nulls = sum(groups.map((row) => row.rows)) - total;
  const {bins, widens} = binsOf(valued.map((row) => [row[name], row.rows]), type !== 'real');
  const note = `${plural(total, 'row')} with a value${nulls ? `, and ${count(nulls)} with none` : ''}.` +
    (widens ? ' The bins widen in steps of 1, 2, 5, and each stops short of the next.' : '');
  return figure({title: `Rows by ${name}`, note, figures: shareFigures(bins, name, 'rows', total),
    controls: el('label', {}, 'Column ', choice)}, total === 0 ? el('div', {}) : chart((palette) => ({
    type: 'bar',
    data: {labels: bins.map((bin) => bin.tick), datasets: [{data: bins.map((bin) => bin.value),
      backgroundColor: palette.series[0], categoryPercentage: 1, barPercentage: 0.95}]},
    options: {
      interaction: {mode: 'index', intersect: false},
      scales: {x: {...axis(name), grid: {display: false}}, y: countAxis('rows')},
      plugins: {legend: {display: false}, tooltip: {callbacks: {
        title: (/** @type {any[]} */ [bar]) => bins[bar.dataIndex].label,
        label: (/** @type {any} */ bar) => `${plural(bar.raw, 'row')} (${percent(bar.raw, total)})`,
      }}},
    },
  })));
}

/**
 * @param {Source} source
 * @returns {Picture[]}
 */
export function histogramPictures(source) {
  const columns = source.columns.filter(isAmount);
  // A rollup cannot count the rows of a table that has its own column of that name.
  if (columns.length === 0 || source.has('rows')) return [];
  return [{name: 'Histogram', draw: (stage) => drawHistogram(source, columns, stage)}];
}
