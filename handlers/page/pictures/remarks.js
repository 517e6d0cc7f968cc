// Remarks by pass and type, and the vectorizer's verdicts.
import {barFigure, MOST_BARS} from './bars.js';
import {largest, sumsBy} from './source.js';
import {named} from './words.js';

/** @import {Part} from './bars.js' */
/** @import {Picture} from './figure.js' */
/** @import {Row, Source} from './source.js' */

/** @type {Record<string, Part['colour']>} */
const TYPE_COLOURS = {
  passed: (palette) => palette.good,
  missed: (palette) => palette.bad,
  failure: (palette) => palette.warning,
  analysis: (palette) => palette.series[0],
};

/** @param {Source} source */
async function drawPasses(source) {
  const groups = await source.groups(['pass', 'type'], 'rows');
  const sums = sumsBy(groups, (row) => named(row.pass), (row) => row.rows);
  const items = largest(sums, MOST_BARS, 'pass');
  /** @param {Row} row */
  const barOf = (row) =>
    items.findIndex((item) => item.isRest || item.label === named(row.pass));
  const parts = [...new Set(groups.map((row) => row.type))].sort().reverse().map((type, i) => {
    const byBar = sumsBy(groups.filter((row) => row.type === type), barOf, (row) => row.rows);
    /** @type {Part['colour']} */
    const colour = TYPE_COLOURS[type] ?? ((palette) => palette.series[palette.series.length - 1 - i]);
    return {label: type, data: items.map((_, bar) => byBar.get(bar) ?? 0), colour};
  });
  return barFigure({title: 'Remarks by pass and type', noun: 'pass', unit: 'remarks'}, items, parts);
}

/** @param {Row} loop */
function verdictOf(loop) {
  if (loop.vectorized_copies === 0) return 'not vectorized';
  return loop.vectorized_copies < loop.copies ? 'some copies vectorized' : 'vectorized';
}

/** @param {Source} source */
async function drawVerdicts(source) {
  const groups = await source.groups(['copies', 'vectorized_copies'], 'rows');
  return barFigure({title: 'Loops by verdict', noun: 'verdict', unit: 'loops'},
    largest(sumsBy(groups, verdictOf, (row) => row.rows), MOST_BARS, 'verdict'));
}

/**
 * The first of the reasons, without the place that it blames.
 * @param {Row} loop
 */
const firstReason = (loop) =>
  (loop.reasons ?? '').split('; ')[0].replace(/ \(.*:\d+:\d+\)$/, '') || 'no reason given';

/** @param {Source} source */
async function drawReasons(source) {
  const groups = await source.narrowed('vectorized_copies:eq:0').groups(['reasons'], 'rows');
  return barFigure(
    {title: 'Loops not vectorized, by the first reason given', noun: 'reason', unit: 'loops'},
    largest(sumsBy(groups, firstReason, (row) => row.rows), MOST_BARS, 'reason'));
}

/**
 * @param {Source} source
 * @returns {Picture[]}
 */
export function remarkPictures(source) {
  if (source.type === 'remarks') return [{name: 'Passes', draw: () => drawPasses(source)}];
  if (source.type !== 'loops') return [];
  return [{name: 'Verdicts', draw: () => drawVerdicts(source)},
    {name: 'Reasons', draw: () => drawReasons(source)}];
}
