// One column of a trend, job by job.
import {axis, chart, wrap} from './chart.js';
import {figure} from './figure.js';
import {count, percent, plural, shorten} from './words.js';

/** @import {Row} from './source.js' */

/** @param {Row} job */
const timeOf = (job) => job.time.slice(0, 16).replace('T', ' ');

/** @param {Row} job */
const labelsOf = (job) => Object.entries(job)
  .filter(([name, value]) => name.startsWith('label.') && value !== null)
  .map(([name, value]) => `${name.slice('label.'.length)}=${value}`);

/**
 * What stands under each point: the label that best tells the jobs apart, or else the time.
 * @param {Row[]} jobs
 */
function namesOf(jobs) {
  const labels = Object.keys(jobs[0]).filter((name) => name.startsWith('label.'));
  const spread = (/** @type {string} */ name) => new Set(jobs.map((job) => job[name])).size;
  const [best] = labels.sort((a, b) => spread(b) - spread(a));
  return best && spread(best) > Math.max(jobs.length / 2, 1)
    ? {title: best.slice('label.'.length), names: jobs.map((job) => shorten(job[best] ?? timeOf(job), 16))}
    : {title: 'time (UTC)', names: jobs.map(timeOf)};
}

/**
 * @param {number} from
 * @param {number} to
 */
function change(from, to) {
  if (from === to) return 'no change';
  const sign = to > from ? '+' : '−';
  const size = Math.abs(to - from);
  return sign + count(size) + (from ? ` (${sign}${percent(size, Math.abs(from))})` : '');
}

/**
 * @param {Row[]} jobs Oldest first.
 * @param {string} column
 * @param {(job: string) => void} open
 */
export function trendFigure(jobs, column, open) {
  const values = jobs.map((job) => job[column]);
  const known = values.filter((value) => value !== null);
  const {title, names} = namesOf(jobs);
  const gaps = jobs.filter((job) => job['job.gap']).length;
  const note = (known.length === 0 ? 'No job has a value.'
    : `Latest: ${count(known.at(-1))}; ${change(known[0], known.at(-1))} over ${plural(known.length, 'job')}.`) +
    (gaps ? ` The line has a gap for ${plural(gaps, 'job')} with no whole result.` : '');
  const figures = [['job', title, column], ...jobs.map((job, i) => [job.job, names[i], job[column] ?? job['job.gap']])];
  return figure({title: `${column}, job by job`, note, figures}, chart((palette) => ({
    type: 'line',
    data: {labels: names, datasets: [{data: values, borderColor: palette.series[0],
      backgroundColor: palette.series[0], borderWidth: 2, pointRadius: jobs.length > 60 ? 0 : 3}]},
    options: {
      interaction: {mode: 'index', intersect: false},
      onClick: (/** @type {unknown} */ _, /** @type {any[]} */ [point]) => point && open(jobs[point.index].job),
      scales: {
        x: {...axis(`${title}, oldest first`), grid: {display: false},
          ticks: {maxRotation: 0, autoSkipPadding: 24}},
        y: {...axis(column), grace: '5%', ticks: known.every(Number.isInteger) ? {precision: 0} : {}},
      },
      plugins: {legend: {display: false}, tooltip: {callbacks: {
        label: (/** @type {any} */ {raw, dataIndex}) => raw === null ? 'no value' : count(raw) +
          (typeof values[dataIndex - 1] === 'number' ? `, ${change(values[dataIndex - 1], raw)}` : ''),
        footer: (/** @type {any[]} */ [{dataIndex}]) => labelsOf(jobs[dataIndex]).flatMap(wrap),
      }}},
    },
  }), 240));
}
