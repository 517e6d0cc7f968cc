// Who repeats whose code. It is a table, and so its own text alternative.
import {el} from '../dom.js';
import {figure, nothing} from './figure.js';
import {largest, sum, sumsBy} from './source.js';
import {compact, count, named, percent} from './words.js';

/** @import {Picture} from './figure.js' */
/** @import {Row, Source} from './source.js' */

const MOST_LINES = 12;
const WASTE = 'wasted_instructions';

/**
 * The rows or the columns of the map, and which of them a pair falls in.
 * @param {Row[]} pairs
 * @param {string} key
 * @param {string} noun
 */
function sideOf(pairs, key, noun) {
  const items = largest(sumsBy(pairs, (pair) => named(pair[key]), (pair) => pair[WASTE]), MOST_LINES, noun);
  /** @param {Row} pair */
  const indexOf = (pair) => items.findIndex((item) => item.isRest || item.label === named(pair[key]));
  return {labels: items.map((item) => item.label), indexOf};
}

/**
 * @param {number[][]} cells
 * @param {{rows: string[], columns: string[], noun: string}} sides
 */
function grid(cells, {rows, columns, noun}) {
  const [most, total] = [Math.max(...cells.flat()), sum(cells.flat())];
  /**
   * @param {number} value
   * @param {string} place
   */
  function cell(value, place) {
    const title = `${place}: ${count(value)} instructions (${percent(value, total)})`;
    const element = el('td', {title}, value ? compact(value) : '');
    // The root keeps small cells visible beside one that has most of the waste.
    element.style.setProperty('--heat', `${value ? 8 + 57 * Math.sqrt(value / most) : 0}%`);
    return element;
  }
  return el('div', {class: 'heat-map', tabindex: '0'}, el('table', {},
    el('thead', {},
      el('tr', {}, el('td', {}), el('th', {colspan: `${columns.length}`}, `${noun} with the first copy`)),
      el('tr', {}, el('th', {}, `${noun} that repeats it`),
        ...columns.map((label) => el('th', {scope: 'col', title: label}, label)))),
    el('tbody', {}, ...rows.map((label, i) => el('tr', {}, el('th', {scope: 'row', title: label}, label),
      ...cells[i].map((value, j) => cell(value, `${label} repeats ${columns[j]}`)))))));
}

/**
 * @param {Source} source
 * @param {'project' | 'module'} noun
 * @returns {Promise<HTMLElement>}
 */
async function drawHeatMap(source, noun) {
  const first = `first_${noun}`;
  const pairs = await source.narrowed(`${WASTE}:gt:0`).groups([noun, first], WASTE);
  if (pairs.length === 0) return nothing('No function in these rows repeats another.');
  // An upload is one project, and a map of one cell would say nothing.
  if (noun === 'project' && pairs.length === 1 && pairs[0].project === pairs[0][first]) {
    return drawHeatMap(source, 'module');
  }
  const [down, across] = [sideOf(pairs, noun, noun), sideOf(pairs, first, noun)];
  const cells = down.labels.map(() => across.labels.map(() => 0));
  for (const pair of pairs) cells[down.indexOf(pair)][across.indexOf(pair)] += pair[WASTE];
  const between = sum(pairs.filter((pair) => pair[noun] !== pair[first]).map((pair) => pair[WASTE]));
  return figure({
    title: `Duplicated instructions between ${noun}s`,
    note: `${count(sum(cells.flat()))} instructions are in functions that repeat an earlier one, ` +
      `and ${count(between)} of them repeat another ${noun}'s. A stronger colour is more.`,
    figures: [[noun, ...across.labels], ...cells.map((row, i) => [down.labels[i], ...row])],
  }, grid(cells, {rows: down.labels, columns: across.labels, noun}));
}

/**
 * @param {Source} source
 * @returns {Picture[]}
 */
export function heatMapPictures(source) {
  return source.type === 'duplicates'
    ? [{name: 'Heat map', draw: () => drawHeatMap(source, 'project')}] : [];
}
