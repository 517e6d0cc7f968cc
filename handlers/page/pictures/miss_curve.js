// The share of accesses that miss, by the size of the cache.
import {formatSize} from '../format.js';
import {axis, chart} from './chart.js';
import {figure, nothing} from './figure.js';
import {count} from './words.js';

/** @import {Picture} from './figure.js' */
/** @import {Source} from './source.js' */

const MOST_SIZES = 200;

/** @param {Source} source */
async function drawCurve(source) {
  const {rows} = await source.query({sort: 'cache_bytes', limit: MOST_SIZES});
  if (rows.length === 0) return nothing();
  return figure({
    title: 'Misses by the size of the cache',
    note: `Of ${count(rows[0].touches)} accesses. Where the curve drops, a working set has come to fit.`,
    figures: [['cache', 'misses', '% of accesses'], ...rows.map((row) => [formatSize(row.cache_bytes), row.misses, row.miss_percent])],
  }, chart((palette) => ({
    type: 'line',
    data: {labels: rows.map((row) => formatSize(row.cache_bytes)),
      datasets: [{data: rows.map((row) => row.miss_percent), borderColor: palette.series[0], backgroundColor: palette.series[0]}]},
    options: {
      interaction: {mode: 'index', intersect: false},
      scales: {x: axis('size of the cache'), y: {...axis('% of accesses that miss'), beginAtZero: true}},
      plugins: {legend: {display: false}},
    },
  })));
}

/**
 * @param {Source} source
 * @returns {Picture[]}
 */
export function missCurvePictures(source) {
  return source.type === 'cache_misses' ? [{name: 'Miss curve', draw: () => drawCurve(source)}] : [];
}
