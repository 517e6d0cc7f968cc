// Bytes against flops: which functions wait for memory, and which for arithmetic.
import {axis, chart, wrap} from './chart.js';
import {figure, nothing} from './figure.js';
import {sum} from './source.js';
import {compact, count, named, plural, shortName, shorten} from './words.js';

/** @import {Picture} from './figure.js' */
/** @import {Row, Source} from './source.js' */

const MOST_POINTS = 500;
const MOST_LABELS = 8;
const COUNTS = ['bytes_loaded', 'bytes_stored', 'flops'];

/** @param {Row} row */
const bytesOf = (row) => row.bytes_moved ?? row.bytes_loaded + row.bytes_stored;

/**
 * A logarithmic scale with a place for 0, one step below 1, since most functions have no flops.
 * @param {number} number
 */
const position = (number) => number > 0 ? Math.log10(number) : -1;

/**
 * @param {string} text
 * @param {number} max
 */
const powerAxis = (text, max) => ({...axis(`${text} (logarithmic)`), min: -1, max, ticks: {
  stepSize: 1, callback: (/** @type {number} */ power) => power < 0 ? '0' : compact(10 ** power)}});

/** Names the points that stand for the most work, where that covers no other name. */
const labelling = {id: 'labelling', afterDatasetsDraw(/** @type {any} */ drawn) {
  const {ctx: canvas, chartArea} = drawn;
  /** @type {{left: number, right: number, y: number}[]} */
  const taken = [];
  canvas.fillStyle = Chart.defaults.color;
  for (const [i, {x, y}] of drawn.getDatasetMeta(0).data.entries()) {
    const text = shorten(shortName(drawn.data.datasets[0].data[i].name), 28);
    const {width} = canvas.measureText(text);
    const left = x + 7 + width > chartArea.right ? x - 7 - width : x + 7;
    if (taken.some((box) => Math.abs(box.y - y) < 13 && box.left < left + width && left < box.right)) continue;
    canvas.fillText(text, left, y + 4);
    if (taken.push({left, right: left + width, y}) === MOST_LABELS) return;
  }
}};

/** @param {Source} source */
async function drawIntensity(source) {
  const counts = source.has('bytes_moved') ? ['bytes_moved', 'flops'] : COUNTS;
  const [{rows, total_rows}, totals] = await Promise.all([
    source.query({columns: `function,${counts}`, sort: `-${counts[0]},-flops`, limit: MOST_POINTS}),
    source.totals(...counts)]);
  if (rows.length === 0) return nothing();
  const points = rows.map((row) => ({name: named(row.function), bytes: bytesOf(row), flops: row.flops,
    x: position(row.flops), y: position(bytesOf(row))}));
  const figures = [['function', 'bytes', 'flops'], ...points.map((p) => [p.name, p.bytes, p.flops])];
  let note = `${count(bytesOf(totals))} bytes and ${count(totals.flops)} flops in ` +
    `${plural(total_rows, 'function')}. Above the line, a function moves more than a byte for each flop.`;
  if (rows.length < total_rows) {
    const others = plural(total_rows - rows.length, 'other function');
    const [bytes, flops] = [bytesOf(totals) - sum(rows.map(bytesOf)), totals.flops - sum(rows.map((row) => row.flops))];
    figures.push([others, bytes, flops]);
    note += ` The ${rows.length} that move the most are drawn; ${others} have ` +
      `${count(bytes)} bytes and ${count(flops)} flops.`;
  }
  const max = Math.floor(Math.max(0, ...points.flatMap(({x, y}) => [x, y]))) + 1;
  return figure({title: 'Bytes against flops, for each function', note, figures}, chart((palette) => ({
    type: 'scatter',
    plugins: [labelling],
    data: {datasets: [
      {label: 'function', data: points, backgroundColor: palette.series[0], pointRadius: 4, clip: false},
      {label: '1 byte for each flop', data: [{x: 0, y: 0}, {x: max, y: max}], showLine: true,
        borderColor: palette.rest, borderDash: [4, 4], borderWidth: 1, pointRadius: 0, pointHitRadius: 0},
    ]},
    options: {
      scales: {x: powerAxis('flops', max), y: powerAxis('bytes moved', max)},
      plugins: {legend: {display: false}, tooltip: {
        filter: (/** @type {any} */ point, /** @type {number} */ i) => point.datasetIndex === 0 && i < 4,
        callbacks: {label: (/** @type {any} */ {raw}) =>
          [...wrap(raw.name), `${count(raw.bytes)} bytes, ${count(raw.flops)} flops`]},
      }},
    },
  }), 340));
}

/**
 * @param {Source} source
 * @returns {Picture[]}
 */
export function intensityPictures(source) {
  return ['bytes_flops', 'static_counts'].includes(source.type)
    ? [{name: 'Bytes and flops', draw: () => drawIntensity(source)}] : [];
}
